// A WebP image, or the first frame of an animation on its canvas.
#include <webp/decode.h>
#include <webp/demux.h>

#include <cstring>
#include <memory>

#include "codec/decode/orientation.hpp"

namespace od::codec {
namespace {

using Demuxer = std::unique_ptr<WebPDemuxer, void (*)(WebPDemuxer*)>;

[[noreturn]] void refuse(bool is_truncated) {
  fail(OD_ERROR_DATA, "cannot decode the WebP: the file is ",
       is_truncated ? "truncated" : "damaged");
}

Demuxer open(Bytes file) {
  const WebPData data{file.data(), file.size()};
  WebPDemuxState state{};
  Demuxer demuxer(WebPDemuxPartial(&data, &state), WebPDemuxDelete);
  if (!demuxer || state != WEBP_DEMUX_DONE) refuse(state != WEBP_DEMUX_PARSE_ERROR);
  return demuxer;
}

std::string_view chunk_of(const Demuxer& demuxer, const char* name) {
  WebPChunkIterator found{};
  if (WebPDemuxGetChunk(demuxer.get(), name, 1, &found) == 0) return {};
  return as_text({found.chunk.bytes, found.chunk.size});
}

Header header_of(Bytes file, const Demuxer& demuxer) {
  WebPBitstreamFeatures features{};
  if (WebPGetFeatures(file.data(), file.size(), &features) != VP8_STATUS_OK) refuse(false);
  return {WebPDemuxGetI(demuxer.get(), WEBP_FF_CANVAS_HEIGHT),
          WebPDemuxGetI(demuxer.get(), WEBP_FF_CANVAS_WIDTH), features.has_alpha != 0 ? 4 : 3, 1,
          true};
}

Header read_header(Bytes file, bool wants_orientation) {
  const Demuxer demuxer = open(file);
  Header header = header_of(file, demuxer);
  if (wants_orientation)
    header.orientation = find_orientation(chunk_of(demuxer, "EXIF"), chunk_of(demuxer, "XMP "));
  return header;
}

// The demuxer has checked that the frame lies on the canvas.
void decode(Bytes file, Pixels pixels, uint8_t* to) {
  const Demuxer demuxer = open(file);
  const Header header = header_of(file, demuxer);
  WebPIterator frame{};
  WebPDecoderConfig config{};
  if (WebPDemuxGetFrame(demuxer.get(), 1, &frame) == 0 || WebPInitDecoderConfig(&config) == 0)
    refuse(false);
  const int64_t pixel = pixel_bytes(header, pixels), pitch = header.width * pixel;
  if (frame.width < header.width || frame.height < header.height)
    std::memset(to, 0, header.height * pitch);
  const int64_t first = frame.y_offset * pitch + frame.x_offset * pixel;
  config.output.colorspace = pixel == 4 ? MODE_RGBA : MODE_RGB;
  config.output.is_external_memory = 1;
  config.output.u.RGBA = {to + first, static_cast<int>(pitch),
                          static_cast<size_t>(header.height * pitch - first)};
  const VP8StatusCode status = WebPDecode(frame.fragment.bytes, frame.fragment.size, &config);
  if (status == VP8_STATUS_OUT_OF_MEMORY) throw std::bad_alloc();
  if (status != VP8_STATUS_OK) refuse(status == VP8_STATUS_NOT_ENOUGH_DATA);
}

}  // namespace

const Format kWebp{"a WebP", read_header, decode};

}  // namespace od::codec
