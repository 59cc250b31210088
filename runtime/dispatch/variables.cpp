#include "dispatch/variables.hpp"

#include <cmath>
#include <cstring>

#include "tensor/numbers.hpp"

namespace od::rt {
namespace {

using Allocator = std::pmr::polymorphic_allocator<>;

// Sets the value's `count` and `rows`.
void read_shape(const od_attr_desc& desc, View tensor, od_value& value) {
  const int rank = is_list(desc) ? 1 : 0;
  if (tensor.rank() == rank + 1 && (desc.flags & OD_ATTR_ROWS) != 0 && tensor.shape(0) > 0) {
    value.rows = tensor.shape(0);
  } else if (tensor.rank() > rank && (rank != 0 || tensor.size() != 1)) {
    fail(OD_ERROR_VALUE, "attribute '", desc.name, "' has shape ", shape_text(tensor.shape()),
         "; expected one ", rank == 0 ? "number" : "list of numbers", " for a sample");
  }
  if (!is_list(desc)) return;
  value.count = tensor.rank() == 0 ? 1 : tensor.shape(-1);
  check_count(desc, value.count);
}

template <class Item>
const Item* read_items(const od_attr_desc& desc, View tensor, Allocator memory, Item& first) {
  const int64_t count = tensor.size(), step = tensor.item_size();
  Item* items = count > 1 ? memory.allocate_object<Item>(count) : &first;
  // Most values are of the attribute's own type, and plainly right.
  const bool is_own = same(tensor.dtype(), dtype_of<Item>()) && desc.type != OD_VALUE_BOOL;
  const bool has_range = (desc.flags & OD_ATTR_RANGE) != 0;
  const double least = has_range ? desc.minimum : -1e15, most = has_range ? desc.maximum : 1e15;
  for (int64_t at = 0; at < count; ++at) {
    if (is_own) {
      std::memcpy(items + at, tensor.data() + at * step, sizeof(Item));
      if (const auto number = static_cast<double>(items[at]);
          number >= least && number <= most && std::abs(number) <= 1e15) {
        continue;
      }
    }
    const Number number = read_number(tensor.dtype(), tensor.data() + at * step);
    check_number(desc, number, count > 1);
    items[at] = static_cast<Item>(number);
  }
  first = items[0];
  return items;
}

const od_value* read_value(const od_attr_desc& desc, const Operand& given, Allocator memory) {
  od_value& value = *memory.new_object<od_value>(sized<od_value>());
  value.name = desc.name;
  value.text = "";
  read_shape(desc, given.view(), value);
  if (!is_readable(given) || !given.info.compact) return &value;
  value.type = desc.type;
  if (desc.type == OD_VALUE_FLOAT || desc.type == OD_VALUE_FLOATS) {
    value.reals = read_items(desc, given.view(), memory, value.real);
  } else {
    value.integers = read_items(desc, given.view(), memory, value.integer);
  }
  return &value;
}

}  // namespace

const od_value* const* const* read_variables(const Prepared& prepared, Inputs& inputs,
                                             std::pmr::memory_resource& memory) {
  const Op& op = prepared.op();
  const od_value* const* constants = prepared.blank_call().attrs;
  const size_t length = Items(constants).size() + 1;
  Allocator allocator(&memory);
  const od_value*** lists = nullptr;
  std::vector<Cause> causes;
  for (int index = op.inputs().declared(); index < op.inputs().size(); ++index) {
    const int attribute = op.inputs()[index].attribute;
    const od_attr_desc& desc = *op.desc().attrs[attribute];
    if (index >= inputs.count() || !inputs(index, 0)) {
      if (constants[attribute]->type == OD_VALUE_NONE) check_absence(desc);
      continue;
    }
    if (lists == nullptr) {
      lists = allocator.allocate_object<const od_value**>(inputs.batch_size());
      std::generate_n(lists, inputs.batch_size(), [&] {
        return std::copy_n(constants, length, allocator.allocate_object<const od_value*>(length)) -
               length;
      });
    }
    for (int64_t sample = 0; sample < inputs.batch_size(); ++sample) {
      try {
        lists[sample][attribute] = read_value(desc, inputs(index, sample), allocator);
      } catch (const Error& error) {
        causes.push_back({error.code(), sample, error.what()});
      }
    }
  }
  if (!causes.empty()) throw Failure(std::move(causes));
  return lists;
}

}  // namespace od::rt
