// libjpeg's decoder, once it has read a file up to the first scan's data.
#pragma once

#include "codec/decode/jpeg_markers.hpp"
#include "codec/libjpeg.hpp"

namespace od::codec {

class JpegReader {
 public:
  JpegReader(Bytes file, bool keeps_metadata) {
    info.err = &errors_;
    errors_.emit_message = on_message;
    errors_.error_exit = on_error;
    progress_.progress_monitor = on_progress;
    try {
      run([&] {
        jpeg_create_decompress(&info);
        info.client_data = this;
        info.progress = &progress_;
        jpeg_mem_src(&info, file.data(), file.size());
        if (keeps_metadata) jpeg_set_marker_processor(&info, JPEG_APP0 + 1, on_metadata);
        jpeg_read_header(&info, TRUE);
        is_one_pass_ =
            jpeg_has_multiple_scans(&info) == FALSE && info.arith_code == FALSE && info.Ss == 0;
      });
      if (info.num_components == 2 || info.num_components > 4) {
        fail(OD_ERROR_DATA, "the JPEG has ", info.num_components,
             " components; expected 1, 3 or 4");
      }
    } catch (...) {
      jpeg_destroy_decompress(&info);
      throw;
    }
  }
  JpegReader(const JpegReader&) = delete;
  JpegReader& operator=(const JpegReader&) = delete;
  ~JpegReader() { jpeg_destroy_decompress(&info); }

  template <class Body>
  void run(const Body& body) {
    errors_.escape.run(body);
  }

  // The orientation is 1 unless the metadata was kept.
  [[nodiscard]] Header header() const;

  // Whether it is a single Huffman-coded scan, which is read only as far as its rows are asked for.
  [[nodiscard]] bool is_one_pass() const { return is_one_pass_; }

  jpeg_decompress_struct info{};

 private:
  // Each scan is a pass over the whole image, and a small file can hold thousands.
  static constexpr int kMostScans = 500;

  // libjpeg only warns of damage, and fills in gray. Other warnings are of harmless oddities, which
  // many cameras write. A single scan that lacks just its end marker is whole.
  static void on_message(j_common_ptr codec, int level) {
    if (level >= 0) return;
    auto& reader = *static_cast<JpegReader*>(codec->client_data);
    const int code = codec->err->msg_code;
    reader.has_run_out_ = reader.has_run_out_ || code == JWRN_JPEG_EOF;
    const bool is_harmless = code == JWRN_EXTRANEOUS_DATA || code == JWRN_JFIF_MAJOR ||
                             code == JWRN_ADOBE_XFORM || code == JWRN_NOT_SEQUENTIAL ||
                             code == JWRN_BOGUS_PROGRESSION ||
                             (code == JWRN_JPEG_EOF && reader.is_one_pass_);
    if (is_harmless) return;
    if (reader.has_run_out_) reader.errors_.escape.jump("the file is truncated");
    JpegErrors::stop(codec);
  }

  [[noreturn]] static void on_error(j_common_ptr codec) {
    constexpr int kLossless = 0xC3;
    if (codec->err->msg_code == JERR_SOF_UNSUPPORTED && codec->err->msg_parm.i[0] == kLossless) {
      static_cast<JpegReader*>(codec->client_data)
          ->errors_.escape.jump("it is lossless, which needs a build with libjpeg-turbo 3");
    }
    JpegErrors::stop(codec);
  }

  // libjpeg's own list of markers takes time that is quadratic in their number.
  static boolean on_metadata(j_decompress_ptr codec);

  static void on_progress(j_common_ptr codec) {
    auto& reader = *static_cast<JpegReader*>(codec->client_data);
    if (reader.info.input_scan_number > kMostScans) {
      reader.errors_.escape.jump("it has more than 500 scans");
    }
  }

  JpegErrors errors_{OD_ERROR_DATA, "cannot decode the JPEG: "};
  jpeg_progress_mgr progress_{};
  JpegMetadata metadata_;
  bool is_one_pass_ = false;
  bool has_run_out_ = false;
};

}  // namespace od::codec
