#include <lehr/models/files/safetensors.h>

#include <bit>
#include <cstring>
#include <nlohmann/json.hpp>

namespace lehr {
namespace {

static_assert(std::endian::native == std::endian::little, "safetensors data is copied as it is");

using Json = nlohmann::json;

struct TypeName {
  DType dtype;
  std::string_view name;
};

constexpr std::array<TypeName, 4> kTypeNames = {
    {{DType::f32, "F32"}, {DType::f64, "F64"}, {DType::i64, "I64"}, {DType::boolean, "BOOL"}}};
constexpr std::uint64_t kMostHeaderBytes = 100'000'000;
constexpr const char* kMetadata = "__metadata__";
constexpr const char* kChecksum = "crc32";

// In the order of the names, so that it survives another program's saving the file again.
std::string checksum_of(const NamedTensors& tensors) {
  std::uint32_t total = 0;
  for (const auto& [name, tensor] : tensors) total = checksum(tensor.bytes(), total);
  return fmt::format("{:08x}", total);
}

struct Entry {
  std::string name;
  Spec spec;
  std::array<std::uint64_t, 2> offsets;
};

Entry parse_entry(const std::string& name, const Json& description) {
  const auto type = description.at("dtype").get<std::string>();
  const auto* const known = std::ranges::find(kTypeNames, type, &TypeName::name);
  require(known != kTypeNames.end(), "the tensor '{}' is of type {}, which lehr does not read", name, type);
  Entry entry{name, {{}, known->dtype}, description.at("data_offsets")};
  for (const int64_t size : description.at("shape").get<std::vector<int64_t>>())
    entry.spec.shape.push_back(size);
  check_shape(name.c_str(), entry.spec.shape);
  return entry;
}

Json parse_header(const std::string& text) {
  // The format nests three deep and has only whole numbers. Anything else could overflow on conversion.
  const auto plain = [](int depth, Json::parse_event_t, const Json& value) {
    require(depth <= 4 && !value.is_number_float(), "its safetensors header is damaged");
    return true;
  };
  Json header = Json::parse(text, plain, false);
  require(header.is_object(), "this is not a safetensors file, or its header is damaged");
  return header;
}

TensorFile read_contents(FileReader& reader) {
  std::uint64_t header_bytes = 0;
  std::memcpy(&header_bytes, reader.read(sizeof(header_bytes), "header").data(), sizeof(header_bytes));
  require(header_bytes <= kMostHeaderBytes,
          "this is not a safetensors file: its header would be {} bytes long, past the limit of {}",
          header_bytes, kMostHeaderBytes);
  const Json header = parse_header(reader.read(header_bytes, "header"));

  TensorFile file;
  std::vector<Entry> entries;
  for (const auto& [name, description] : header.items()) {
    if (name == kMetadata) {
      description.get_to(file.metadata);
    } else {
      entries.push_back(parse_entry(name, description));
    }
  }
  std::ranges::sort(entries, {}, &Entry::offsets);
  std::uint64_t position = 0;
  for (const auto& [name, spec, offsets] : entries) {
    require(offsets[0] == position && offsets[1] == position + spec.bytes(),
            "the offsets of tensor '{}' are damaged", name);
    position = offsets[1];
    std::string bytes = reader.read(spec.bytes(), "tensors");
    if (spec.dtype == DType::boolean) std::ranges::replace_if(bytes, [](char byte) { return byte != 0; }, 1);
    file.tensors[name] = Tensor::from_bytes(spec, std::as_bytes(std::span(bytes)));
  }
  reader.expect_end();
  if (const auto expected = file.metadata.extract(kChecksum)) {
    require(expected.mapped() == checksum_of(file.tensors),
            "the file is damaged: its tensors do not match its checksum (after editing them, remove the "
            "metadata key {})",
            kChecksum);
  }
  return file;
}

}  // namespace

const std::string& TensorFile::text(const std::string& key) const {
  const auto found = metadata.find(key);
  require(found != metadata.end(), "the metadata has no '{}'", key);
  return found->second;
}

void write_safetensors(const Path& path, const TensorFile& file) {
  // Wide types first keep every tensor aligned.
  std::vector<std::pair<std::string, Tensor>> ordered(file.tensors.begin(), file.tensors.end());
  std::ranges::stable_sort(ordered, std::greater(),
                           [](const auto& entry) { return size_of(entry.second.dtype()); });

  Json header = {{kMetadata, file.metadata}};
  header[kMetadata][kChecksum] = checksum_of(file.tensors);
  size_t position = 0;
  for (const auto& [name, tensor] : ordered) {
    header[name] = {{"dtype", std::ranges::find(kTypeNames, tensor.dtype(), &TypeName::dtype)->name},
                    {"shape", std::vector(tensor.shape().begin(), tensor.shape().end())},
                    {"data_offsets", {position, position + tensor.spec().bytes()}}};
    position += tensor.spec().bytes();
  }
  std::string text = header.dump();
  text.resize(round_up(std::ssize(text), 8), ' ');
  const std::uint64_t header_bytes = text.size();

  FileWriter writer(path);
  writer.write(std::as_bytes(std::span(&header_bytes, 1)));
  writer.write(text);
  for (const auto& [name, tensor] : ordered) writer.write(tensor.bytes());
  writer.commit();
}

TensorFile read_safetensors(FileReader& reader) {
  try {
    return read_contents(reader);
  } catch (const Json::exception&) {
    fail("its safetensors header is damaged");
  }
}

TensorFile read_safetensors(const Path& path) {
  return naming_file(path, [&] {
    FileReader reader(path);
    return read_safetensors(reader);
  });
}

}  // namespace lehr
