// A block's order and its transform, which the CPU's decoder uses too.

// libjpeg's vector code keeps sums of two values of its first pass in 16 bits. Those are at most 16
// times the norm of the block's coefficients, which for real pixels is little over 1,024.
OD_CONSTANT uint kMostSquaredNorm = 2000U * 2000U;

FN int zigzag_place(int row, int column) {
  int diagonal = row + column, mirrored = 14 - diagonal;
  if (diagonal < 8) return diagonal * (diagonal + 1) / 2 + (diagonal % 2 == 0 ? column : row);
  return 63 - mirrored * (mirrored + 1) / 2 - (diagonal % 2 == 0 ? 7 - column : 7 - row);
}

struct Line {
  int at[8];
};

// The inverse DCT of Loeffler, Ligtenberg and Moschytz, with libjpeg's constants of 13 bits.
FN Line inverse_dct(Line x, int offset, int shift) {
  int turned = 4433 * (x.at[2] + x.at[6]), inner = turned - 15137 * x.at[6], outer = turned + 6270 * x.at[2];
  int plus = 8192 * (x.at[0] + x.at[4]) + offset, minus = 8192 * (x.at[0] - x.at[4]) + offset;
  int all_odd = 9633 * (x.at[1] + x.at[3] + x.at[5] + x.at[7]);
  int of_1_7 = -7373 * (x.at[1] + x.at[7]), of_3_5 = -20995 * (x.at[3] + x.at[5]);
  int of_3_7 = all_odd - 16069 * (x.at[3] + x.at[7]), of_1_5 = all_odd - 3196 * (x.at[1] + x.at[5]);
  int even[4], odd[4];
  even[0] = plus + outer;
  even[1] = minus + inner;
  even[2] = minus - inner;
  even[3] = plus - outer;
  odd[0] = 12299 * x.at[1] + of_1_7 + of_1_5;
  odd[1] = 25172 * x.at[3] + of_3_5 + of_3_7;
  odd[2] = 16819 * x.at[5] + of_3_5 + of_1_5;
  odd[3] = 2446 * x.at[7] + of_1_7 + of_3_7;
  Line y;
  UNROLLED(k, 4) {
    y.at[k] = (even[k] + odd[k]) >> shift;
    y.at[7 - k] = (even[k] - odd[k]) >> shift;
  }
  return y;
}
