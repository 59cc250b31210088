#include "cases/derive.hpp"

#include <set>

#include "cases/attributes.hpp"

namespace od::cli {
namespace {

using Extents = std::vector<int64_t>;

// How many more times a variadic input is given: around the sizes of unrolled loops and tables.
constexpr std::array<size_t, 5> kRepeats{1, 2, 3, 4, 8};

od_dtypes dtypes_of(const od_op_desc& op, const od_arg_desc& input) {
  if (input.dtypes != 0) return input.dtypes & (kNamedDtypes | kFloat8Dtypes);
  od_dtypes all = 0;
  for (const od_kernel_desc* kernel : Items(op.kernels))
    all |= kernel->dtypes != 0 ? kernel->dtypes : kNamedDtypes;
  return all & (kNamedDtypes | kFloat8Dtypes);
}

// The most usual ones first.
std::vector<DLDataType> list_of(od_dtypes set) {
  std::vector<DLDataType> list;
  for (const od_dtypes usual : {OD_FLOAT32, OD_UINT8, OD_INT32}) {
    if ((set & usual) != 0) list.push_back(dtype_of(usual));
    set &= ~usual;
  }
  for (; set != 0; set &= set - 1) list.push_back(dtype_of(set & -set));
  return list;
}

// The first input has `shape`, as do those that are like it; the others have `others`.
SampleSpec sample_of(const od_op_desc& op, const Extents& shape, const Extents& others,
                     size_t count, size_t dtype_choice) {
  SampleSpec sample;
  for (size_t index = 0; index < count; ++index) {
    const od_arg_desc& input = argument_at(op.inputs, index);
    const std::vector<DLDataType> dtypes = list_of(dtypes_of(op, input));
    if (dtypes.empty()) return {};
    sample.push_back({dtypes[dtype_choice % dtypes.size()],
                      index == 0 || input.like != nullptr ? shape : others,
                      {}});
  }
  return sample;
}

// Whether the descriptor names the input's dtypes, rather than leaving them open.
bool names_dtypes(const od_op_desc& op, const od_arg_desc& input) {
  const auto is_open = [](od_dtypes set) { return set == 0 || set == OD_ANY_DTYPE; };
  if (input.dtypes != 0) return !is_open(input.dtypes);
  return std::ranges::none_of(Items(op.kernels), is_open, &od_kernel_desc::dtypes);
}

// Inputs that declare the same dtypes change together, as those of the call's dtype must.
std::vector<Variant> other_dtypes(const od_op_desc& op, const Case& base) {
  const SampleSpec& given = base.samples.front();
  std::vector<Variant> all;
  std::set<od_dtypes> seen;
  for (size_t lead = 0; lead < given.size(); ++lead) {
    const od_arg_desc& input = argument_at(op.inputs, lead);
    if (!given[lead].is_given() || !seen.insert(input.dtypes).second) continue;
    for (const DLDataType dtype : list_of(dtypes_of(op, input))) {
      if (same(dtype, given[lead].dtype)) continue;
      all.push_back({base, names_dtypes(op, input) ? Change::kDtype : Change::kOther,
                     text("dtype ", lead, " ", name_of(dtype))});
      for (SampleSpec& sample : all.back().spec.samples) {
        for (size_t index = lead; index < given.size(); ++index) {
          if (given[index].is_given() && argument_at(op.inputs, index).dtypes == input.dtypes) {
            sample[index].dtype = dtype;
          }
        }
      }
    }
  }
  return all;
}

// A choice often has code of its own for each dtype, so it meets them all. A number meets the
// base's and one other.
std::vector<Variant> other_attributes(const od_op_desc& op, const Case& base,
                                      const std::vector<Variant>& by_dtype) {
  std::vector<Variant> all;
  size_t turn = 0;
  for (const od_attr_desc* attr : Items(op.attrs)) {
    const bool is_listed = attr->type == OD_VALUE_BOOL || !choices_of(*attr).empty();
    const bool is_number = !is_listed && attr->type != OD_VALUE_DTYPE;
    for (const std::string& value : values_of(*attr)) {
      const std::string attrs = with_attribute(base.attrs, attr->name, value);
      const std::string novelty = text(attr->name, "=", value);
      all.push_back({{base.samples, attrs}, is_listed ? Change::kChoice : Change::kOther, novelty});
      for (size_t at = 0; at < by_dtype.size(); ++at) {
        if (is_number && at != turn % by_dtype.size()) continue;
        const bool is_declared = is_listed && by_dtype[at].change == Change::kDtype;
        all.push_back({{by_dtype[at].spec.samples, attrs},
                       is_declared ? Change::kDtypeAndChoice : Change::kOther,
                       novelty});
      }
      ++turn;
    }
  }
  return all;
}

// Each optional input left out, given alone, and given last; and more of a variadic one.
std::vector<Variant> other_inputs(const od_op_desc& op, const Case& base) {
  const SampleSpec& given = base.samples.front();
  const size_t declared = Items(op.inputs).size();
  std::vector<Variant> all;
  const auto add = [&](SampleSpec sample) {
    while (!sample.empty() && !sample.back().is_given()) sample.pop_back();
    std::string pattern = "inputs ";
    for (const InputSpec& input : sample) pattern += input.is_given() ? '+' : '-';
    all.push_back({{{std::move(sample)}, base.attrs}, Change::kOther, pattern});
  };
  const auto is_optional = [&](size_t index) {
    return has_flag(argument_at(op.inputs, index), OD_ARG_OPTIONAL);
  };
  for (size_t chosen = 0; chosen < std::min(given.size(), declared); ++chosen) {
    if (!is_optional(chosen)) continue;
    SampleSpec without = given;
    SampleSpec alone = given;
    for (size_t index = 0; index < given.size(); ++index) {
      if (is_optional(index)) (index == chosen ? without : alone)[index] = {};
    }
    add(without);
    add(alone);
    add({given.begin(), given.begin() + static_cast<int64_t>(chosen)});
  }
  if (declared > 0 && given.size() >= declared &&
      has_flag(argument_at(op.inputs, declared), OD_ARG_VARIADIC)) {
    for (const size_t repeats : kRepeats) {
      SampleSpec longer = given;
      longer.resize(declared + repeats, given.back());
      add(longer);
    }
  }
  return all;
}

}  // namespace

std::vector<Case> guesses_for(const od_op_desc& op) {
  const Items inputs(op.inputs);
  const std::string attrs = required_attributes(op);
  if (inputs.size() == 0) return {{{{}}, attrs}};
  const auto is_optional = [](const od_arg_desc* input) {
    return has_flag(*input, OD_ARG_OPTIONAL);
  };
  const size_t fewest =
      std::max<size_t>(inputs.size() - std::ranges::count_if(inputs, is_optional), 1);
  const size_t most = inputs.size() + (has_flag(**(inputs.end() - 1), OD_ARG_VARIADIC) ? 1 : 0);
  const std::vector<Extents> shapes{{16},
                                    {8, 16},
                                    {16, 16},
                                    {8, 16, 3},
                                    {8, 16, 4},
                                    {8, 16, 1},
                                    {2, 8, 16, 3},
                                    {},
                                    // Short lists, as of sizes or positions.
                                    {3},
                                    {2},
                                    {4}};
  std::vector<Case> cases;
  std::set<std::string> seen;
  for (size_t dtype_choice = 0; dtype_choice < 3; ++dtype_choice) {
    for (const size_t count : fewest == most ? std::vector{most} : std::vector{fewest, most}) {
      for (const Extents& shape : shapes) {
        const int64_t last = shape.empty() ? 1 : shape.back();
        for (const Extents& others : {shape, {last}, {last, 32}, {}, {1}, {2}, {3}, {4}}) {
          Case guess{{sample_of(op, shape, others, count, dtype_choice)}, attrs};
          if (seen.insert(guess.inputs()).second) cases.push_back(std::move(guess));
        }
      }
    }
  }
  return cases;
}

std::vector<Variant> variants_of(const od_op_desc& op, const Case& base) {
  std::vector<Variant> all = other_dtypes(op, base);
  std::ranges::move(other_attributes(op, base, all), std::back_inserter(all));
  std::ranges::move(other_inputs(op, base), std::back_inserter(all));
  return all;
}

}  // namespace od::cli
