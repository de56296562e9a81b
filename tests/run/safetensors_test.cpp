// The rules of the safetensors format, on files spelt out by hand.
#include "engine/safetensors.h"

#include <gmock/gmock.h>

namespace hyperclr {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

std::string file_of(const std::string& header, std::string_view data) {
  const uint64_t length = header.size();
  return std::string(reinterpret_cast<const char*>(&length), sizeof(length)) + header +
         std::string(data);
}

std::string entry(const std::string& name, const std::string& shape, const std::string& offsets) {
  return '"' + name + R"(":{"dtype":"I8","shape":[)" + shape + R"(],"data_offsets":[)" + offsets +
         "]}";
}

TEST(Safetensors, AlignsEveryArrayForItsType) {
  const std::vector<char> letters{'x'};
  const std::vector<int32_t> items{1, 2, 3};
  const std::vector<int64_t> times{4, 5};
  Safetensors written;
  written.add<char>("a", letters);
  written.add<int32_t>("b", items);
  written.add<int64_t>("c", times);
  const std::string bytes = written.file();
  const Safetensors read(bytes);
  EXPECT_EQ((read.arrays().at("b").bytes.data() - bytes.data()) % 4, 0);
  EXPECT_EQ((read.arrays().at("c").bytes.data() - bytes.data()) % 8, 0);
  EXPECT_EQ(read.get<char>("a"), letters);
  EXPECT_EQ(read.get<int32_t>("b"), items);
  EXPECT_EQ(read.get<int64_t>("c"), times);
}

TEST(Safetensors, WritesAnObjectForNoArrays) {
  EXPECT_EQ(Safetensors().file(), file_of("{}      ", ""));
}

TEST(Safetensors, ReadsArraysInAnyOrder) {
  const std::string bytes = file_of('{' + entry("a", "1,2", "1,3") + ',' + entry("b", "", "0,1") +
                                        ',' + entry("c", "0", "1,1") + '}',
                                    "xyz");
  const Safetensors file(bytes);
  EXPECT_THAT(file.get<char>("a"), testing::ElementsAre('y', 'z'));
  EXPECT_THAT(file.get<char>("b"), testing::ElementsAre('x'));
  EXPECT_THAT(file.get<char>("c"), testing::IsEmpty());
}

TEST(Safetensors, RefusesWhatTheFormatForbids) {
  const std::pair<std::string, const char*> faults[] = {
      {"[]", "header"},
      {'{' + entry("a", "3", "0,3") + '}', "cut off"},
      {'{' + entry("a", "1", "0,1") + '}', "gap"},
      {'{' + entry("a", "1", "1,2") + '}', "gap"},
      {'{' + entry("a", "2", "0,2") + ',' + entry("b", "2", "0,2") + '}', "overlap"},
      {'{' + entry("a", "2", "0,1e30") + '}', "whole number"},
      {'{' + entry("a", "-2", "0,2") + '}', "whole number"},
      {'{' + entry("a", "3", "0,2") + '}', "shape"},
      {'{' + entry("a", "2,9223372036854775809", "0,2") + '}', "shape"}};
  for (const auto& fault : faults) {
    const std::string bytes = file_of(fault.first, "xy");
    EXPECT_THAT([&] { Safetensors(bytes).get<char>("a"); },
                ThrowsMessage<std::runtime_error>(HasSubstr(fault.second)))
        << fault.first;
  }
}

}  // namespace
}  // namespace hyperclr
