// Each elementwise formula, written once and without branches.
//
// A backend includes this inside its own namespace, after defining for its number type: arithmetic,
// comparisons, select, and abs, floor, exp, expm1, log, log1p, sqrt, sin, cos, tanh, erf, normal_cdf
// and pow. Those of the latter that are primitives are their own formulas. Truth values travel as 0 and 1.

// clang-format off
template <class T> T broadcast(T x) { return x; }
template <class T> T cast(T x) { return x; }  // The store converts.
template <class T> T neg(T x) { return -x; }
template <class T> T add(T a, T b) { return a + b; }
template <class T> T sub(T a, T b) { return a - b; }
template <class T> T mul(T a, T b) { return a * b; }
template <class T> T div(T a, T b) { return a / b; }
template <class T> T less(T a, T b) { return select(a < b, T(1), T(0)); }
template <class T> T less_equal(T a, T b) { return select(a <= b, T(1), T(0)); }
template <class T> T equal(T a, T b) { return select(a == b, T(1), T(0)); }
template <class T> T where(T condition, T a, T b) { return select(condition == T(0), b, a); }
template <class T> T piecewise(T condition, T a, T b) { return where(condition, a, b); }
template <class T> T sign(T x) { return select(T(0) < x, T(1), select(x < T(0), T(-1), x)); }

// A NaN on either side comes through.
template <class T> T minimum(T a, T b) { return select(a == a, select(a <= b, a, b), a); }
template <class T> T maximum(T a, T b) { return select(a == a, select(b <= a, a, b), a); }

// x where log and sqrt can have a derivative, and NaN if it is negative or has overflowed.
template <class T> T in_domain(T x) { return select(x < T(0), sqrt(T(-1)), x + T(0) * x); }

// x·decay, for a decay that vanishes faster than x grows.
template <class T> T damped(T x, T decay) { return select(decay == T(0), T(0), x * decay); }

template <class T> T relu(T x) { return select(x <= T(0), T(0), x); }
template <class T> T elu(T x) { return select(T(0) < x, x, expm1(x)); }
template <class T> T elu_gradient(T g, T x) { return select(T(0) < x, g, g * exp(x)); }  // g · elu′(x)
template <class T> T softplus(T x) { return maximum(x, T(0)) + log1p(exp(-abs(x))); }
// clang-format on

template <class T>
T sigmoid(T x) {
  const T decay = exp(-abs(x));
  return select(x < T(0), decay, T(1)) / (T(1) + decay);
}

// Not s·(1 − s), which rounds to zero long before the derivative does.
template <class T>
T sigmoid_derivative(T x) {
  const T decay = exp(-abs(x));
  return decay / ((T(1) + decay) * (T(1) + decay));
}

template <class T>
T silu(T x) {
  return damped(x, sigmoid(x));
}

template <class T>
T silu_derivative(T x) {
  const T decay = exp(-abs(x));
  const T upper = T(1) / (T(1) + decay);  // sigmoid(|x|)
  return upper * (select(x < T(0), decay, T(1)) + damped(x, decay * upper));
}

template <class T>
T silu_second_derivative(T x) {
  const T decay = exp(-abs(x));
  const T upper = T(1) / (T(1) + decay);
  return damped(T(2) - abs(x) * (T(1) - decay) * upper, decay * upper * upper);
}

template <class T>
T gelu(T x) {
  return damped(x, normal_cdf(x));  // not (1 + erf)/2, which cancels in the negative tail
}

template <class T>
T gelu_derivative(T x) {
  return normal_cdf(x) + damped(x, T(0.3989422804014327) * exp(T(-0.5) * x * x));
}
