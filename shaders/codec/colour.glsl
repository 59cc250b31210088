// Makes the output from the planes: upsampled as libjpeg does it, in RGB or gray, cropped and upright.
// A thread makes four pixels that fill whole words, whatever rows they are in.

// Blue and red, in the halves of a word.
FN uint chroma_at(uint at) { return load_byte(image.blue + at) | load_byte(image.red + at) << 16; }

// Three parts of the nearest sample and one of the next, along each axis. libjpeg rounds up and down
// by turns.
FN uint upsampled(uint x, uint y) {
  uint near_x = x >> image.x_shift, near_y = y >> image.y_shift;
  uint odd_x = x & image.x_reach, odd_y = y & image.y_reach;
  uint far_x = uint(clamp(int(near_x + 2U * odd_x - image.x_reach), 0, int(image.last_x)));
  uint far_y = uint(clamp(int(near_y + 2U * odd_y - image.y_reach), 0, int(image.last_y)));
  near_y *= image.chroma_pitch;
  far_y *= image.chroma_pitch;
  uint nearer = 3U * chroma_at(near_y + near_x) + chroma_at(far_y + near_x);
  uint farther = 3U * chroma_at(near_y + far_x) + chroma_at(far_y + far_x);
  uint rounding = (image.x_reach & image.y_reach) != 0U ? 8U - odd_x : 4U + 4U * (odd_x | odd_y);
  return (3U * nearer + farther + 0x10001U * rounding) >> 4 & 0xFF00FFU;
}

struct Colour {
  Byte at[3];
};

FN Colour colour_of(uint luma, uint chroma) {
  int blue = int(chroma & 255U) - 128, red = int(chroma >> 16) - 128, base = int(luma << 16) + 32768;
  Colour colour;
  colour.at[0] = held((base + 91881 * red) >> 16);
  colour.at[1] = held((base - 22554 * blue - 46802 * red) >> 16);
  colour.at[2] = held((base + 116130 * blue) >> 16);
  return colour;
}

// Pillow's.
FN Byte gray_of(Colour x) { return (19595U * x.at[0] + 38470U * x.at[1] + 7471U * x.at[2] + 32768U) >> 16; }

FN void make_pixels(int first) {
  uint xs[4], ys[4], lumas[4], chromas[4];
  UNROLLED(k, 4) {
    uint number = uint(clamp(first + k, 0, int(image.pixel_count) - 1)), row = quotient(number, image.width);
    uint stored = image.first + row * image.down + (number - row * image.width.divisor) * image.right;
    xs[k] = stored & 0xFFFFU;
    ys[k] = stored >> 16;
    lumas[k] = load_byte(image.luma + (ys[k] * image.luma_pitch + xs[k]));
  }
  if (image.components == 1U) {
    UNROLLED(k, 4) chromas[k] = 0x800080U;
  } else if ((image.x_shift | image.y_shift) == 0U) {
    UNROLLED(k, 4) chromas[k] = chroma_at(ys[k] * image.chroma_pitch + xs[k]);
  } else {
    UNROLLED(k, 4) chromas[k] = upsampled(xs[k], ys[k]);
  }
  Colour made[4];
  UNROLLED(k, 4) made[k] = colour_of(lumas[k], chromas[k]);
  uint words[3];
  UNROLLED(k, 3) {
    words[k] = word_of(made[4 * k / 3].at[4 * k % 3], made[(4 * k + 1) / 3].at[(4 * k + 1) % 3],
                       made[(4 * k + 2) / 3].at[(4 * k + 2) % 3], made[(4 * k + 3) / 3].at[(4 * k + 3) % 3]);
  }
  int channels = int(image.channels);
  if (channels == 1) words[0] = word_of(gray_of(made[0]), gray_of(made[1]), gray_of(made[2]), gray_of(made[3]));
  Address to = image.pixels + Address(int64_t(first) * channels);
  int left = int(image.pixel_count) - first;
  if (first >= 0 && left >= 4) {
    UNROLLED(k, 3) if (k < channels) store_word(to + uint(4 * k), words[k]);
    return;
  }
  LOOP (int k = max(-first, 0) * channels; k < min(left, 4) * channels; ++k) {
    store_byte(to + uint(k), (k < 4 ? words[0] : (k < 8 ? words[1] : words[2])) >> 8 * (k & 3));
  }
}

FN void make_output() {
  if (is_refused_before(kTooLarge + 1)) return;
  // So many pixels before the output, a word would start.
  int early = int((image.channels == 1U ? uint(image.pixels) : 0U - uint(image.pixels)) & 3U);
  EACH_THREAD(thread) {
    LOOP (int round = 0; round < kColourRounds; ++round) {
      int first = int(group) * kGroupPixels + 4 * (round * kGroupSize + thread) - early;
      if (first < int(image.pixel_count)) make_pixels(first);
    }
  }
}
