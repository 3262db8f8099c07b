// Transforms by KISS FFT. It is quick, and keeps no state while it runs, only where the length has
// no prime factor above 5. Any other length becomes a convolution, by Bluestein's method.
#include <algorithm>
#include <kissfft/kissfft.hh>
#include <new>

#include "device/cpu/fft/transform.h"

namespace {

using Complex = std::complex<double>;

bool is_smooth(int64_t n) {
  for (int64_t factor : {2, 3, 5}) {
    while (n % factor == 0) n /= factor;
  }
  return n == 1;
}

// With Method::run(signal, spectrum, work).
template <typename Method>
struct Transform : fh_transform {
  Transform(int64_t length, bool is_real) : method(length, is_real) {
    counted = {1, [](fh_counted *self) {
                 delete static_cast<Transform *>(reinterpret_cast<fh_transform *>(self));
               }};
    run = [](const fh_transform *self, const void *signal, void *spectrum, void *work) {
      static_cast<const Transform *>(self)->method.run(signal, static_cast<Complex *>(spectrum),
                                                       static_cast<Complex *>(work));
    };
  }
  Method method;
};

struct Direct {
  Direct(int64_t length, bool) : fft(length, false) {}
  void run(const void *signal, Complex *spectrum, Complex *) const {
    fft.transform(static_cast<const Complex *>(signal), spectrum);
  }
  kissfft<double> fft;
};

// A real signal of even length, as a complex one of half the length.
struct Halved {
  Halved(int64_t length, bool) : half(length / 2), fft(half, false) {}
  void run(const void *signal, Complex *spectrum, Complex *) const {
    fft.transform_real(static_cast<const double *>(signal), spectrum);
    spectrum[half] = spectrum[0].imag();
    spectrum[0].imag(0);
  }
  int64_t half;
  kissfft<double> fft;
};

int64_t power_of_two_from(int64_t least) {
  int64_t power = 2;
  while (power < least) power *= 2;
  return power;
}

struct Convolved {
  Convolved(int64_t length, bool real)
      : n(length),
        size(power_of_two_from(2 * n - 1)),
        is_real(real),
        fft(size, false),
        chirp(n),
        filter(size) {
    std::vector<Complex> taps(size);
    for (int64_t k = 0; k < n; k++) {
      chirp[k] = std::polar(1.0, -M_PI * double(k * k % (2 * n)) / double(n));
      taps[k] = taps[(size - k) % size] = std::conj(chirp[k]) / double(size);
    }
    fft.transform(taps.data(), filter.data());
  }

  // The inverse transform is the forward one, between two conjugations.
  void run(const void *signal, Complex *spectrum, Complex *work) const {
    Complex *other = work + size;
    for (int64_t k = 0; k < n; k++) {
      work[k] = is_real ? chirp[k] * static_cast<const double *>(signal)[k]
                        : chirp[k] * static_cast<const Complex *>(signal)[k];
    }
    std::fill(work + n, work + size, 0);
    fft.transform(work, other);
    for (int64_t k = 0; k < size; k++) other[k] = std::conj(other[k] * filter[k]);
    fft.transform(other, work);
    for (int64_t k = 0; k < (is_real ? n / 2 + 1 : n); k++) {
      spectrum[k] = chirp[k] * std::conj(work[k]);
    }
  }

  int64_t n, size;
  bool is_real;
  kissfft<double> fft;
  std::vector<Complex> chirp, filter;
};

}  // namespace

// KISS FFT treats a length of 1 as it does a large prime.
extern "C" fh_transform *foothill_transform(int64_t length, bool is_real) try {
  if (is_smooth(length) && !is_real && length > 1) return new Transform<Direct>(length, is_real);
  if (is_smooth(length) && is_real && length % 2 == 0 && length > 2) {
    return new Transform<Halved>(length, is_real);
  }
  return new Transform<Convolved>(length, is_real);
} catch (const std::bad_alloc &) {
  return nullptr;
}
