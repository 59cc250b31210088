#include "registry/op.hpp"

#include <opdock/cpp/dtype.hpp>

#include "registry/attrs.hpp"
#include "support/sized.hpp"

namespace od::rt {

Parameters::Parameters(const od_op_desc& op, bool outputs) : kind_(outputs ? "output" : "input") {
  for (const od_arg_desc* arg : Items(outputs ? op.outputs : op.inputs)) {
    Parameter parameter{arg->name, arg->dtypes, arg->flags, -1, {}};
    if (arg->like != nullptr) {
      parameter.like = 0;
      while (std::string_view(op.inputs[parameter.like]->name) != arg->like) ++parameter.like;
    }
    parameter.shape = arg->shape;
    if (outputs && arg->dtypes != 0 && (arg->like != nullptr || arg->shape != nullptr))
      parameter.own_dtype = dtype_of(arg->dtypes);
    if (arg->length != nullptr) {
      parameter.length = 0;
      while (std::string_view(op.outputs[parameter.length]->name) != arg->length)
        ++parameter.length;
      any_has_length_ = true;
    }
    list_.push_back(parameter);
    required_ += parameter.is(OD_ARG_OPTIONAL) ? 0 : 1;
    all_flags_ |= arg->flags;
  }
  declared_ = size();
  for (int at = 0; !outputs && op.attrs[at] != nullptr; ++at) {
    if (!is_variable(*op.attrs[at])) continue;
    list_.push_back(
        {op.attrs[at]->name, OD_REAL_DTYPES, OD_ARG_OPTIONAL | OD_ARG_HOST, -1, {}, at});
    all_flags_ |= list_.back().flags;
  }
}

int Parameters::index_of(std::string_view name) const {
  const auto found = std::ranges::find(list_, name, &Parameter::name);
  return found != list_.end() ? static_cast<int>(found - list_.begin()) : -1;
}

bool Parameters::any_follows_kernel() const {
  return std::ranges::any_of(list_, &Parameter::follows_kernel);
}

std::string Parameters::label(int index) const {
  const Parameter& parameter = (*this)[index];
  const std::string item = parameter.is(OD_ARG_VARIADIC) ? text("[", index - size() + 1, "]") : "";
  return text(parameter.attribute >= 0 ? "attribute" : kind_, " '", parameter.name, item, "'");
}

void Parameters::check_count(int count) const {
  const bool variadic = any(OD_ARG_VARIADIC);
  if (count >= required_ && (variadic || count <= size())) return;
  std::string expected = text(required_);
  if (variadic) {
    expected += " or more";
  } else if (size() > required_) {
    expected += text(" to ", size());
  }
  std::string names;
  for (const Parameter& parameter : list_)
    names += text(names.empty() ? " (" : ", ", parameter.name);
  fail(OD_ERROR_TYPE, "got ", count, " ", kind_, count == 1 ? "" : "s", "; expected ", expected,
       names, names.empty() ? "" : ")");
}

Op::Op(Plugin& plugin, const od_op_desc& original)
    : plugin_(&plugin),
      descriptor_(original, plugin.name()),
      inputs_(desc(), false),
      outputs_(desc(), true),
      kernels_(desc().kernels, Items(desc().kernels).size()) {
  for (const od_kernel_desc* kernel : kernels_) {
    call_dtypes_ |= kernel->dtypes != 0 ? kernel->dtypes : od_dtypes{OD_ANY_DTYPE};
  }
}

Ref<Op> Op::make(Plugin& plugin, const od_op_desc& original) {
  try {
    return Ref<Op>::adopt(new Op(plugin, read_known(original, "od_op_desc")));
  } catch (...) {
    discard(&original);
    throw;
  }
}

Op::~Op() { discard(&desc()); }

void discard(const od_op_desc* desc) noexcept {
  try {
    const od_op_desc whole = read_known(*desc, "od_op_desc");
    if (whole.destroy != nullptr) whole.destroy(whole.data);
  } catch (...) {  // NOLINT(bugprone-empty-catch): too malformed to have data
  }
}

}  // namespace od::rt
