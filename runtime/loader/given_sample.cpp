#include "loader/given_sample.hpp"

#include "tensor/transfer.hpp"

namespace od::rt {
namespace {

Field file_at(std::string path, int64_t index) {
  if (path.empty()) fail(OD_ERROR_VALUE, "sample ", index, " has an empty path");
  if (path.find('\0') != std::string::npos)
    fail(OD_ERROR_VALUE, "sample ", index, " has a path with a zero byte");
  return {.path = std::move(path)};
}

void check_kind(int32_t kind, View field, const std::string& label) {
  if (kind < OD_FIELD_ARRAY || kind > OD_FIELD_OPAQUE)
    fail(OD_ERROR_VERSION, label, " is of kind ", kind, ", which this opdock does not know");
  if (kind == OD_FIELD_ARRAY || (same(field.dtype(), dtype_of<uint8_t>()) && field.rank() == 1 &&
                                 field.is_compact() && field.device().device_type == kDLCPU)) {
    return;
  }
  fail(OD_ERROR_TYPE, label, " is no array, so it must be compact uint8 of one axis, on the host");
}

}  // namespace

Sample copy_of(const od_sample& given, int64_t index) {
  if (given.num_fields < 0)
    fail(OD_ERROR_VALUE, "sample ", index, " has ", given.num_fields, " fields");
  Sample sample{index};
  sample.fields.reserve(given.num_fields + (given.path != nullptr ? 1 : 0));
  if (given.path != nullptr) sample.fields.push_back(file_at(given.path, index));
  Arena arena;
  Queues queues(nullptr, arena);
  for (int32_t at = 0; at < given.num_fields; ++at) {
    const std::string label = text("field ", at, " of sample ", index);
    const Operand field = to_operand((&need(given.fields, "od_sample.fields"))[at], label, arena);
    const int32_t kind = given.kinds != nullptr ? given.kinds[at] : OD_FIELD_ARRAY;
    const View view = field.view();
    check_kind(kind, view, label);
    if (kind == OD_FIELD_PATH) {
      sample.fields.push_back(file_at({view.data<char>(), view.data<char>() + view.size()}, index));
      continue;
    }
    Device& device = find_device(field.info.device);
    sample.fields.push_back({kind, copy_to(queues, device, field)});
    if (!device.is_host()) queues.on(device).fence()->wait_on_host();
  }
  return sample;
}

Cause failure_in(const od_sample& given, od_status status, int64_t index) {
  Cause cause{status, index, {}};
  if (given.payload != nullptr) {
    cause.payload.reset(given.payload, [destroy = given.destroy_payload](void* payload) {
      if (destroy != nullptr) destroy(payload);
    });
  }
  cause.payload_type = given.payload_type != nullptr ? given.payload_type : "";
  cause.message = text("the source failed at sample ", index, ": ",
                       given.message != nullptr ? given.message : "it gave no reason");
  return cause;
}

}  // namespace od::rt
