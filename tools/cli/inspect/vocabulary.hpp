// The words for what descriptors hold, shared by text, JSON and error messages.
#pragma once

#include <opdock/opdock.h>

#include <opdock/cpp/error.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace od::cli {

using Words = std::vector<std::string>;

std::string join(const Words& words, std::string_view separator = ", ");

Words flags_of(const od_op_desc& op);
Words flags_of(const od_arg_desc& arg);
Words traits_of(const od_kernel_desc& kernel);
Words choices_of(const od_attr_desc& attr);
Words dtypes_in(od_dtypes set);  // none for 0

std::string type_of(const od_attr_desc& attr);
std::string device_of(const od_kernel_desc& kernel);
// The kinds of device that the operator has kernels for, in alphabetical order.
Words devices_of(const od_op_desc& op);

bool is_required(const od_attr_desc& attr);
bool is_list(const od_attr_desc& attr);

// "x, box?, rest...".
std::string argument_list(Items<od_arg_desc> args);
// "image.sobel(x, output=magnitude, border=reflect101) -> y".
std::string signature_of(const od_op_desc& op);

}  // namespace od::cli
