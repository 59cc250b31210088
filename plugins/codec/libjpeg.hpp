// libjpeg-turbo, with its errors sent to an Escape and nothing printed.
#pragma once

// Each of these needs the one before.
#include <cstdio>

#include <jpeglib.h>

#include <jerror.h>

#include "codec/escape.hpp"

#ifndef LIBJPEG_TURBO_VERSION
#error "opdock needs libjpeg-turbo: other JPEG libraries decode to other pixels"
#endif

namespace od::codec {

struct JpegErrors : jpeg_error_mgr {
  JpegErrors(od_status code, const char* prefix) : jpeg_error_mgr(), escape(code, prefix) {
    jpeg_std_error(this);
    error_exit = stop;
    output_message = [](j_common_ptr) {};
  }

  [[noreturn]] static void stop(j_common_ptr codec) {
    auto& errors = *static_cast<JpegErrors*>(codec->err);
    if (errors.msg_code == JERR_OUT_OF_MEMORY) errors.escape.note_out_of_memory();
    std::array<char, JMSG_LENGTH_MAX> message{};
    errors.format_message(codec, message.data());
    errors.escape.jump(message.data());
  }

  Escape escape;
};

}  // namespace od::codec
