// CTF 2, and metadata as different releases of LTTng spell it.
#include "tests/tools/daemons.hpp"
#include "tools/explain/traces/metadata.hpp"

namespace iwarp::test {
namespace {

using testing::HasSubstr;
using tools::Metadata;

std::filesystem::path stored(const char* name) {
  return source_directory() / "tests/tools/traces" / name;
}

TEST(Ctf2, IsExplainedLikeCtf1AsFarAsBabeltraceReadsIt) {
  const Result newer = run_iwarp({"explain", "--json", stored("0.1-demo-as-ctf-2")});
#if IWARP_READS_CTF_2
  const Result older = run_iwarp({"explain", "--json", stored("0.1/demo")});
  EXPECT_EQ(newer.exit_code, older.exit_code) << newer;
  EXPECT_EQ(newer.out, older.out);
#else
  EXPECT_EQ(newer.exit_code, 2);
  EXPECT_THAT(newer.err, HasSubstr("in CTF 2, and reading that takes"));
  EXPECT_THAT(newer.err, testing::Not(HasSubstr("damaged")));
  const Result both =
      run_iwarp({"explain", "--json", stored("0.1-demo-as-ctf-2"), stored("0.1/demo")});
  EXPECT_THAT(both.out, HasSubstr("not today")) << both;
#endif
}

TEST(Ctf2, OfLttngHasPacketsThatAreCheckedForDamage) {
  const Metadata metadata = Metadata::read(stored("0.1-lttng-2.16/metadata"));
  EXPECT_TRUE(metadata.is_ctf_2());
  EXPECT_TRUE(metadata.has_lttng_packets());
  EXPECT_THAT(metadata.uuid(), testing::MatchesRegex("([0-9]+ ){16}"));
#if IWARP_READS_CTF_2
  EXPECT_THAT(run_iwarp({"explain", stored("0.1-lttng-2.16")}).out,
              HasSubstr("4 connections: 3 failed (1 refused, 1 rejected, 1 timed_out), 1 closed"));
  const TemporaryDirectory copy;
  std::filesystem::copy(stored("0.1-lttng-2.16"), copy.path());
  std::filesystem::resize_file(copy / "iwarp_0", 2500);
  EXPECT_THAT(run_iwarp({"explain", copy.path()}).err,
              HasSubstr("iwarp_0 is cut short at byte 2500"));
#endif
}

TEST(Ctf2, MetadataThatIsCutShortEndsWithItsLastWholeFragment) {
  const Metadata whole = Metadata::read(stored("0.1-demo-as-ctf-2/metadata"));
  EXPECT_FALSE(whole.cut_short);
  EXPECT_TRUE(whole.declares_events());

  const TemporaryDirectory scratch;
  const std::size_t last = whole.text.rfind('\x1e');
  write_file(scratch / "metadata", whole.text.substr(0, last + 20));
  const Metadata cut = Metadata::read(scratch / "metadata");
  EXPECT_TRUE(cut.cut_short);
  EXPECT_EQ(cut.text, whole.text.substr(0, last));
}

TEST(Ctf2, TellsAKernelsTraceFromOurs) {
  const Metadata kernel{
      "\x1e{\"type\": \"trace-class\", \"environment\": {\"domain\": \"kernel\"}}"};
  EXPECT_TRUE(kernel.is_of_a_kernel());
  EXPECT_FALSE(Metadata::read(stored("0.1-demo-as-ctf-2/metadata")).is_of_a_kernel());
}

TEST(Ctf2, FragmentsOfTheWrongShapeSayNothing) {
  const Metadata odd{
      "\x1e[1]\x1e\x1e{\"type\": \"preamble\", \"uuid\": [1, \"two\"]}"
      "\x1e{\"type\": \"trace-class\", \"environment\": [], "
      "\"packet-header-field-class\": {\"member-classes\": 3}}"};
  EXPECT_EQ(odd.uuid(), "");
  EXPECT_FALSE(odd.has_lttng_packets());
  EXPECT_FALSE(odd.declares_events());
}

TEST(PacketLayout, IsKnownByItsFieldsHoweverTheyAreSpelt) {
  const auto with_context = [](const std::string& fields) {
    return Metadata{R"(/* CTF 1.8 */
trace {
  packet.header := struct {
    integer { size = 32; } magic; integer { size = 8; } uuid[16];
    integer { size = 32; } stream_id; integer { size = 64; } stream_instance_id;
  };
};
env {
  tracer_name = "lttng-ust";
};
stream {
  packet.context := struct {)" +
                    fields + "};\n};\n"};
  };
  const std::string times = "integer { size = 64; } _timestamp_begin; clock_t timestamp_end;";
  const std::string sizes = "uint64_t content_size; uint64_t packet_size;";
  EXPECT_TRUE(with_context(times + sizes).has_lttng_packets());
  EXPECT_FALSE(with_context(sizes + times).has_lttng_packets());
  EXPECT_TRUE(Metadata::read(stored("0.1/demo/metadata")).has_lttng_packets());
  // Babeltrace wrote this one, with packets of its own layout.
  EXPECT_FALSE(Metadata::read(stored("0.1-demo-as-ctf-2/metadata")).has_lttng_packets());
}

}  // namespace
}  // namespace iwarp::test
