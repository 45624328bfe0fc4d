// Each elementwise formula, written once and without branches.
//
// A backend includes this inside its own namespace, after defining for its number type: arithmetic,
// comparisons, select, and abs, floor, exp, expm1, log, log1p, sqrt, sin, cos, tanh, erf and pow.
// Those of the latter that are primitives are their own formulas. Truth values travel as 0 and 1.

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
template <class T> T sign(T x) { return select(T(0) < x, T(1), select(x < T(0), T(-1), x)); }

// A NaN on either side comes through.
template <class T> T minimum(T a, T b) { return select(a == a, select(a <= b, a, b), a); }
template <class T> T maximum(T a, T b) { return select(a == a, select(b <= a, a, b), a); }

// The chain rule's product, in which zero wins: an unselected branch's infinite slope gives no NaN.
template <class T> T chain(T a, T b) { return select(a == T(0) || b == T(0), T(0), a * b); }

template <class T> T relu(T x) { return select(x <= T(0), T(0), x); }
template <class T> T elu(T x) { return select(T(0) < x, x, expm1(x)); }
template <class T> T elu_chain(T g, T x) { return select(T(0) < x, g, chain(g, exp(x))); }  // g · elu′(x)
template <class T> T softplus(T x) { return maximum(x, T(0)) + log1p(exp(-abs(x))); }
// clang-format on

template <class T>
T sigmoid(T x) {
  const T decay = exp(-abs(x));
  return select(x < T(0), decay, T(1)) / (T(1) + decay);
}

// Not s·(1 − s), which rounds to zero long before the slope does.
template <class T>
T sigmoid_slope(T x) {
  const T decay = exp(-abs(x));
  return decay / ((T(1) + decay) * (T(1) + decay));
}

template <class T>
T silu(T x) {
  return chain(x, sigmoid(x));
}

template <class T>
T silu_slope(T x) {
  const T decay = exp(-abs(x));
  const T upper = T(1) / (T(1) + decay);  // sigmoid(|x|)
  return upper * (select(x < T(0), decay, T(1)) + chain(x, decay * upper));
}

template <class T>
T silu_curvature(T x) {
  const T decay = exp(-abs(x));
  const T upper = T(1) / (T(1) + decay);
  return chain(decay * upper * upper, T(2) - abs(x) * (T(1) - decay) * upper);
}

template <class T>
T gelu(T x) {
  return chain(x, T(0.5) + T(0.5) * erf(x * T(0.7071067811865476)));
}
