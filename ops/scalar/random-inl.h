// Counter-based random numbers, written once. Element i of a key's stream is word i % 4 of block i / 4.
// A tensor starts at element 0, or where the op's second operand says.
//
// Included like formulas-inl.h. The backend's 32-bit word type needs ^, *, and mul_high.

// Philox4x32-10 (Salmon, Moraes, Dror and Shaw): replaces a counter with four random words.
template <class Word>
void philox(Word (&counter)[4], unsigned long long key) {
  constexpr unsigned kMultiplier0 = 0xD2511F53;
  constexpr unsigned kMultiplier1 = 0xCD9E8D57;
  auto key0 = static_cast<unsigned>(key);
  auto key1 = static_cast<unsigned>(key >> 32);
  for (int round = 0; round < 10; ++round) {
    const Word first = counter[0];
    const Word third = counter[2];
    counter[0] = mul_high(third, Word(kMultiplier1)) ^ counter[1] ^ Word(key0);
    counter[1] = third * Word(kMultiplier1);
    counter[2] = mul_high(first, Word(kMultiplier0)) ^ counter[3] ^ Word(key1);
    counter[3] = first * Word(kMultiplier0);
    key0 += 0x9E3779B9;
    key1 += 0xBB67AE85;
  }
}

// A word's top 23 bits, as a number strictly between 0 and 1 that f32 holds exactly.
template <class T>
T unit_interval(T top_bits) {
  return (top_bits + T(0.5)) * T(0x1p-23);
}

// Box and Muller: two uniform numbers become two normal ones.
template <class T>
void make_normal(T& first, T& second) {
  const T radius = sqrt(T(-2) * log(first));
  const T angle = T(6.283185307179586) * (second - T(0.5));
  first = radius * cos(angle);
  second = radius * sin(angle);
}
