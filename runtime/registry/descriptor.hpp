// The runtime's own copy of an operator's descriptor: checked, of this version's size, and
// complete.
#pragma once

#include <opdock/descriptor.h>

#include <memory_resource>
#include <string_view>

namespace od::rt {

class Descriptor {
 public:
  // Throws OD_ERROR_PLUGIN with what is malformed.
  Descriptor(const od_op_desc& original, std::string_view plugin_name);

  [[nodiscard]] const od_op_desc& get() const { return desc_; }

 private:
  const char* keep(std::string_view text);
  const char* keep_or_null(const char* text);
  const char* keep_or_empty(const char* text);
  template <class Item, class Own>
  const Item* const* keep_list(const Item* const* list, const Own& own);
  template <class Item, class Own>
  const Item* const* keep_structs(const Item* const* list, const char* type, const Own& own);
  void keep_lists();

  std::pmr::monotonic_buffer_resource memory_;
  od_op_desc desc_;
};

}  // namespace od::rt
