#include "codec/decode/device/plan.hpp"

#include <bit>
#include <cstring>
#include <opdock/cpp/indexer.hpp>

#include "codec/decode/jpeg_sampling.hpp"
#include "codec/decode/orientation.hpp"
#include "opdock/kit/shared.hpp"

namespace od::codec::device {
namespace {

constexpr const char* kDamagedScan = "a JPEG with a damaged scan";

struct Geometry {
  Image image;
  std::array<Plane, 3> planes;
};

struct Record : Geometry {
  std::array<std::array<uint16_t, 64>, 3> quantisers;
  std::array<std::array<uint8_t, kCodeBytes>, kMostTables> codes;
};
static_assert(sizeof(Image) == kPlanesAt && sizeof(Geometry) == kQuantisersAt &&
              sizeof(Record) == kRecordBytes);

Divisor divisor_of(int64_t value) {
  return std::bit_cast<Divisor>(od::Divisor(static_cast<uint32_t>(value)));
}

// A wrong guess falls into step within a few MCUs, so a piece holds four to eight of them.
uint piece_shift_for(const SequentialJpeg& file) {
  const uint64_t mcu_bits = 8 * file.scan.size() / file.mcus();
  return std::clamp<uint>(std::bit_width(4 * mcu_bits), 9, 13);
}

// Where all components have the same codes, a skim can neither tell them apart nor needs to.
uint period_of(const SequentialJpeg& file) {
  const auto is_like_luma = [&](const SequentialJpeg::Component& other) {
    return std::ranges::equal(other.codes, file.components[0].codes, std::ranges::equal);
  };
  return std::ranges::all_of(std::span(file.components).first(file.header.channels), is_like_luma)
             ? 1
             : file.mcu_blocks();
}

void describe_scan(const SequentialJpeg& file, Image& image) {
  image.raw_bytes = file.scan.size();
  // The scan may start late in its first quad, and there is a place after its last byte.
  image.chunks = divide_up(image.raw_bytes + 16, kChunkBytes);
  image.piece_shift = piece_shift_for(file);
  image.skim_groups = divide_up(image.raw_bytes, kGroupSize << (image.piece_shift - 3));
  image.restarts = file.restarts();
  image.components = file.header.channels;
  image.mcu_blocks = file.mcu_blocks();
  image.mcus_across = file.mcus_across();
  image.period = period_of(file);
  image.blocks = file.mcus() * image.mcu_blocks;
  image.interval_blocks =
      image.restarts == 0 ? image.blocks : file.restart_interval * image.mcu_blocks;
}

void describe_output(const Task& task, Image& image) {
  const Header& header = task.file.header;
  const UprightWalk walk = upright_walk(task.part, 65536, 1, header.orientation);
  image.pixels = task.pixels;
  image.pixel_count = walk.height * walk.width;
  image.channels = task.channels;
  image.width = divisor_of(walk.width);
  image.first = walk.first;
  image.down = walk.down;
  image.right = walk.right;
  if (!header.has_colour) return;
  const auto [across, down] = Sampling(task.file, 1);
  image.x_shift = across.shift;
  image.y_shift = down.shift;
  image.x_reach = across.reach;
  image.y_reach = down.reach;
  image.last_x = across.last;
  image.last_y = down.last;
}

template <class Take>
void lay_out_planes(const Task& task, Geometry& geometry, const Take& take) {
  Image& image = geometry.image;
  const Box& part = task.part;
  const std::array origins{&image.luma, &image.blue, &image.red};
  int64_t first_row = INT64_MAX, last_row = 0;
  for (uint at = 0, slot = 0; at < 3; ++at) {
    Plane& plane = geometry.planes[at];
    plane.first_needed = image.needed;
    if (at >= image.components) continue;
    const Sampling sampling(task.file, static_cast<int>(at));
    const BlockRange across = sampling.across.blocks_for(part.left, part.width);
    const BlockRange down = sampling.down.blocks_for(part.top, part.height);
    const SequentialJpeg::Component& component = task.file.components[at];
    plane.samples = take(64 * across.count() * down.count());
    plane.left = across.first;
    plane.top = down.first;
    plane.across = divisor_of(across.count());
    plane.x_shift = component.wide - 1;
    plane.y_shift = component.tall - 1;
    plane.first_slot = slot;
    for (int own = 0; own < component.wide * component.tall; ++own) image.slots |= at << 2 * slot++;
    image.needed += across.count() * down.count();
    const int64_t pitch = 8 * across.count();
    (at == 0 ? image.luma_pitch : image.chroma_pitch) = pitch;
    *origins[at] = plane.samples - 8 * (down.first * pitch + across.first);
    first_row = std::min(first_row, down.first >> plane.y_shift);
    last_row = std::max(last_row, down.last >> plane.y_shift);
  }
  image.first_indexed = first_row * image.mcus_across * image.mcu_blocks;
  image.indexed = (last_row + 1 - first_row) * image.mcus_across * image.mcu_blocks;
}

template <class Allocator>
Geometry lay_out(const Task& task, const Allocator& allocate) {
  const auto take = [&](int64_t bytes) { return allocate(divide_up(bytes, 16) * 16); };
  Geometry geometry{};
  Image& image = geometry.image;
  describe_scan(task.file, image);
  describe_output(task, image);
  lay_out_planes(task, geometry, take);
  image.scan = take(int64_t{image.raw_bytes} + kScanPadding);
  image.ends = take(4 * (int64_t{image.restarts} + 1));
  image.lookups = take(2 * image.components * 2 * kLookupEntries);
  image.chunk_sums = take(16 * image.chunks);
  image.pieces = take(int64_t{kPieceBytes} * kGroupSize * image.skim_groups);
  for (Address* quads : {&image.seams, &image.block_sums, &image.dc_sums})
    *quads = take(16 * image.skim_groups);
  image.index = take(8 * int64_t{image.indexed});
  return geometry;
}

void copy_tables(const SequentialJpeg& file, Record& record) {
  for (int at = 0; at < file.header.channels; ++at) {
    const SequentialJpeg::Component& component = file.components[at];
    for (size_t place = 0; place < 64; ++place)
      record.quantisers[at][place] = component.step_at(place);
    for (int kind = 0; kind < 2; ++kind)
      std::ranges::copy(component.codes[kind], record.codes[2 * at + kind].begin());
  }
}

}  // namespace

const char* why_unfit(const SequentialJpeg& file) {
  const int64_t bytes = std::ssize(file.scan);
  if (bytes >= 1 << 28 || file.header.height * file.header.width > 1 << 30)
    return "a JPEG of over 256 MiB or 2^30 pixels";
  // A block takes two bits or more, and a marker two bytes.
  return 4 * bytes < file.mcus() * file.mcu_blocks() + 8 * file.restarts() ? kDamagedScan : nullptr;
}

int64_t working_bytes(const Task& task) {
  int64_t all = 0;
  (void)lay_out(task, [&all](int64_t bytes) { return all += bytes; });
  return all;
}

Table::Table(std::byte* memory, int64_t images) : memory_(memory), images_(images) {
  std::memset(memory, 0, verdict_bytes());
}

void Table::add(const Task& task, Address raw, const Allocate& allocate) {
  auto& record = *new (memory_ + kRecordsAt * images_ + kRecordBytes * added_) Record;
  static_cast<Geometry&>(record) = lay_out(task, allocate);
  Image& image = record.image;
  image.raw = raw;
  copy_tables(task.file, record);
  // The first word of the output may start up to three pixels before it.
  const std::array<int64_t, kDivisions> own{image.chunks, image.skim_groups,
                                            divide_up(image.needed, kGroupSize),
                                            divide_up(image.pixel_count + 3, kGroupPixels)};
  for (int division = 0; division < kDivisions; ++division) {
    std::memcpy(memory_ + (kFirstGroupsAt + 4 * division) * images_ + 4 * added_,
                &groups_[division], sizeof(uint));
    groups_[division] += own[division];
  }
  ++added_;
}

uint Table::groups(int stage) const {
  switch (stage) {
    case kTables: return 4 * kMostTables * images_;
    case kCount:
    case kCompact: return groups_[kByChunks];
    case kSkim:
    case kMend:
    case kIndex: return groups_[kByPieces];
    case kBlocks: return groups_[kByBlocks];
    case kColour: return groups_[kByPixels];
    default: return images_;
  }
}

const char* Table::refusal(int64_t image) const {
  constexpr std::array kByWord{"a JPEG with missing or misplaced restart markers",
                               "a JPEG whose scan cannot be entered midway", kDamagedScan,
                               "a JPEG with coefficients that no pixels give"};
  std::array<uint, kByWord.size()> words{};
  std::memcpy(words.data(), memory_ + sizeof words * image, sizeof words);
  const auto* const found = std::ranges::find(words, 1U);
  return found != words.end() ? kByWord[found - words.begin()] : nullptr;
}

}  // namespace od::codec::device
