// As od::Indexer, in the table. Define TENSORS first.
layout(buffer_reference, buffer_reference_align = 16) restrict readonly buffer Indexer {
  uint count;
  int rank;
  int64_t start[TENSORS];
  Divisor extents[17];
  int64_t steps[17][TENSORS];
};

void locate(Indexer walk, uint position, out int64_t offsets[TENSORS]) {
  const int last = walk.rank - 1;
  UNROLLED(t, TENSORS) offsets[t] = walk.start[t];
  for (int axis = 0; axis < last; ++axis) {
    const uint index = split(position, walk.extents[axis]);
    UNROLLED(t, TENSORS) offsets[t] += int64_t(index) * walk.steps[axis][t];
  }
  UNROLLED(t, TENSORS) offsets[t] += int64_t(position) * walk.steps[last][t];
}
