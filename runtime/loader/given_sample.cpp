#include "loader/given_sample.hpp"

#include <cstring>

#include "tensor/transfer.hpp"

namespace od::rt {
namespace {

Field file_at(std::string path, int64_t index) {
  if (path.empty()) fail(OD_ERROR_VALUE, "sample ", index, " has an empty path");
  if (path.find('\0') != std::string::npos)
    fail(OD_ERROR_VALUE, "sample ", index, " has a path with a zero byte");
  return {.path = std::move(path)};
}

bool is_on_host(View field) { return field.device().device_type == kDLCPU; }

// One thread copies all samples, which must not take longer than a GPU does to decode them.
Field copy_field(const od_tensor* given, int32_t kind, int32_t at, int64_t index) {
  const auto label = [&] { return text("field ", at, " of sample ", index); };
  Arena arena;
  Operand field;
  if (given == nullptr) fail(OD_ERROR_VALUE, label(), " is NULL");
  if (const char* problem = try_operand(given, field, arena))
    refuse_tensor(given, label(), problem);
  if (kind < OD_FIELD_ARRAY || kind > OD_FIELD_OPAQUE)
    fail(OD_ERROR_VERSION, label(), " is of kind ", kind, ", which this opdock does not know");
  const View view = field.view();
  if (kind != OD_FIELD_ARRAY && !(same(view.dtype(), dtype_of<uint8_t>()) && view.rank() == 1 &&
                                  view.is_compact() && is_on_host(view))) {
    fail(OD_ERROR_TYPE, label(),
         " is no array, so it must be compact uint8 of one axis, on the host");
  }
  if (kind == OD_FIELD_PATH)
    return file_at({view.data<char>(), view.data<char>() + view.size()}, index);
  if (view.rank() == 0 && same(view.dtype(), dtype_of<int64_t>()) && is_on_host(view)) {
    Field number{Field::kInteger};
    std::memcpy(&number.integer, view.data(), sizeof number.integer);
    return number;
  }
  Device& device = find_device(field.info.device);
  Queues queues(nullptr, arena);
  Field copy{kind, copy_to(queues, device, field)};
  if (!device.is_host()) queues.on(device).fence()->wait_on_host();
  return copy;
}

}  // namespace

Sample copy_of(const od_sample& given, int64_t index) {
  if (given.num_fields < 0)
    fail(OD_ERROR_VALUE, "sample ", index, " has ", given.num_fields, " fields");
  Sample sample{index};
  sample.fields.reserve(given.num_fields + (given.path != nullptr ? 1 : 0));
  if (given.path != nullptr) sample.fields.push_back(file_at(given.path, index));
  for (int32_t at = 0; at < given.num_fields; ++at) {
    const int32_t kind = given.kinds != nullptr ? given.kinds[at] : OD_FIELD_ARRAY;
    sample.fields.push_back(
        copy_field((&need(given.fields, "od_sample.fields"))[at], kind, at, index));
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
