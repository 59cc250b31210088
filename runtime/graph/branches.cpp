#include "graph/branches.hpp"

#include <numeric>

#include "dispatch/inputs.hpp"
#include "graph/builder.hpp"
#include "support/failure.hpp"

namespace od::rt {
namespace {

// A split's slot has, for each sample, the address of the mark for its branch. So parts divide and
// join it as they do any value. Nothing reads the marks.
alignas(od_tensor) char marks[kMostNodes * alignof(od_tensor)];

const od_tensor* mark_of(int64_t number) {
  return reinterpret_cast<const od_tensor*>(marks + number * alignof(od_tensor));
}

int64_t number_of(const od_tensor* mark) {
  return (reinterpret_cast<const char*>(mark) - marks) / int64_t{alignof(od_tensor)};
}

int64_t read_index(const od_tensor* tensor, int branches) {
  Arena arena;
  const View index = to_operand(tensor, "the index", arena).view();
  const DLDataType dtype = index.dtype();
  if (is_float(dtype) || (bit_of(dtype) & OD_REAL_DTYPES) == 0)
    fail(OD_ERROR_TYPE, "the index has dtype ", name_of(dtype), "; expected an integer or a bool");
  if (index.size() != 1) {
    fail(OD_ERROR_TYPE, "the index has shape ", shape_text(index.shape()),
         "; expected one number for a sample. Give several images as a list, not as NHWC");
  }
  const Number number = read_number(dtype, index.data());
  if (number >= 0 && number < branches) return static_cast<int64_t>(number);
  fail(OD_ERROR_VALUE, "the index is ", static_cast<double>(number), "; expected 0 to ",
       branches - 1);
}

}  // namespace

std::vector<int64_t> places_in(const Part& part, Branch branch) {
  std::vector<int64_t> places;
  if (!branch) {
    places.resize(part.size());
    std::iota(places.begin(), places.end(), 0);
    return places;
  }
  const std::vector<const od_tensor*>& taken = part.slots[branch.split].list;
  for (int64_t place = 0; place < part.size(); ++place) {
    if (taken[place] == mark_of(branch.number)) places.push_back(place);
  }
  return places;
}

void split(Part& part, std::span<const int64_t> places, const Schedule::Step& step, int branches) {
  Samples taken;
  taken.list.resize(part.size());
  std::vector<Cause> causes;
  for (int64_t at = 0; at < std::ssize(places); ++at) {
    try {
      taken.list[places[at]] =
          mark_of(read_index(part.slots[step.inputs[0]][places[at]], branches));
    } catch (const Error& error) {
      causes.push_back({error.code(), at, error.what()});
    }
  }
  if (!causes.empty()) throw Failure(std::move(causes));
  part.slots[step.outputs[0]] = std::move(taken);
}

void merge(Part& part, std::span<const int64_t> places, const Schedule::Step& step) {
  const auto slot_for = [&](int64_t place) {
    return step.inputs[1 + number_of(part.slots[step.inputs[0]][place])];
  };
  Samples merged;
  merged.list.resize(part.size());
  merged.owned.resize(part.size());
  for (int64_t at = 0; const int64_t place : places) {
    const View value = merged.list[place] = part.slots[slot_for(place)][place];
    const View first = merged.list[places[0]];
    if (!same(value.dtype(), first.dtype()) || value.rank() != first.rank())
      refuse_mixed("the result", at, Shape(value), Shape(first));
    ++at;
  }
  // What another step still reads is shared but not owned, so that an output gets a copy of it.
  const auto shared = std::make_shared<std::vector<TensorPtr>>();
  for (const int64_t place : places) {
    Samples& from = part.slots[slot_for(place)];
    const bool ends = std::ranges::count(step.ended, slot_for(place)) != 0;
    if (ends && !from.is_shared && !from.owned.empty() && from.owned[place]) {
      merged.owned[place] = std::move(from.owned[place]);
    } else if (const Tensor* tensor = Tensor::from(from[place])) {
      merged.list[place] = shared->emplace_back(tensor->share())->get();
    }
  }
  merged.kept.push_back(shared);
  part.slots[step.outputs[0]] = std::move(merged);
}

}  // namespace od::rt
