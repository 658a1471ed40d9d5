// The exit code as the gate of a CI job.
#include "tests/tools/causes/recorded.hpp"

namespace iwarp::test {
namespace {

using nlohmann::json;
using testing::ContainsRegex;
using testing::HasSubstr;

// Such as "verb_failed, failed".
Arguments notes_in(const Recorded& recorded) {
  const json report = recorded.report();
  Arguments notes;
  for (const json& note : report.at("notes"))
    notes.push_back(note.at("kind").get<std::string>() + (note.at("failed") ? ", failed" : ""));
  return notes;
}

TEST(Verdict, IsWithheldIfAProgramProbesAndFallsBack) {
  const Result result = Recorded{{}, provoke("probes_and_falls_back")}.explain();
  EXPECT_EQ(result.exit_code, 2);
  EXPECT_THAT(
      result.err,
      ContainsRegex("nothing to judge: provoke.* made queue pairs, but made no connection"));
  EXPECT_THAT(result.out, ContainsRegex("Note on provoke.*EOPNOTSUPP.*lacks XRC"));
}

TEST(Verdict, IsWithheldIfAServerHasNoClient) {
  EXPECT_THAT(
      Recorded({}, provoke("tries_another_port")).report().at("no_verdict").get<std::string>(),
      HasSubstr("listened, but nothing connected"));
}

TEST(Verdict, LeavesOutProbesThatTheProgramGotPast) {
  const Recorded recorded{{"--device", "roce"}, provoke("probes_and_connects")};
  EXPECT_THAT(notes_in(recorded), testing::IsEmpty());
  EXPECT_EQ(recorded.explain().exit_code, 0);
}

TEST(Verdict, FailsAProgramThatEndsForAVerb) {
  for (const auto& [scene, note] : {std::pair{"exits_without_xrc", "unsupported_verb, failed"},
                                    {"exits_without_a_queue_pair", "verb_failed, failed"},
                                    {"dies_of_a_failed_verb", "verb_failed, failed"},
                                    {"exits_on_a_full_send_queue", "queue_full, failed"}}) {
    EXPECT_EQ(notes_in({{}, provoke(scene)}).at(0), note) << scene;
  }
}

TEST(Verdict, FailsAProgramThatEndsForAVerbOnAnAdapter) {
  for (const auto& [scene, note] : {std::pair{"exits_without_a_queue_pair", "verb_failed, failed"},
                                    {"exits_on_a_full_send_queue", "queue_full, failed"}}) {
    EXPECT_THAT(notes_in(Recorded::as_on_an_adapter({}, provoke(scene))),
                testing::ElementsAre(note));
  }
}

TEST(Verdict, OnlyNotesAFullQueueThatTheProgramLivedWith) {
  EXPECT_THAT(notes_in({{}, provoke("send_queue_fills")}), testing::ElementsAre("queue_full"));
}

TEST(Verdict, ExcusesAnAttemptThatAWorkingConnectionFollowed) {
  for (const auto& [scene, options] : {std::pair{"two_processes_connect_twice", Arguments{}},
                                       {"client_gives_up_and_connects_again", {}},
                                       {"client_tries_until_the_server_is_up", {"--strict"}}}) {
    const Recorded recorded{options, provoke(scene)};
    const json attempt = recorded.report().at("connections").at(0);
    EXPECT_EQ(attempt.at("cause"), "superseded") << attempt;
    EXPECT_THAT(attempt.at("summary").get<std::string>(), HasSubstr("working connection #2"));
    EXPECT_EQ(recorded.explain().exit_code, 0);
  }
}

TEST(Verdict, OnRoceCoversTheQueuePairsOfTheChosenPort) {
  const Recorded recorded{{"--device", "roce"}, provoke("writes_out_of_bounds_on_roce")};
  const std::string server = recorded.report().at("connections").at(0).at("responder");
  for (const Arguments& filter :
       {Arguments{"--address", server}, {"--port", server.substr(server.find(':') + 1)}}) {
    const Result result = recorded.explain(filter);
    EXPECT_EQ(result.exit_code, 1) << result;
    EXPECT_THAT(result.out, HasSubstr("IBV_WC_REM_ACCESS_ERR"));
    EXPECT_THAT(result.out, HasSubstr("queue pairs of rdma_cm's connection"));
  }
}

TEST(Verdict, FailsAnInjectedCompletionOnAConnectionThatThenClosesInOrder) {
  const Recorded recorded{{"--fault", "complete send with IBV_WC_RETRY_EXC_ERR request 2"},
                          provoke("writes_twice")};
  EXPECT_EQ(recorded.report().at("connections").at(0).at("cause"), "injected_fault");
  EXPECT_EQ(recorded.explain().exit_code, 1);
}

TEST(Verdict, PassesOnlyTheCausesThatAreAllowed) {
  const Recorded recorded{{"--fault", "complete send with IBV_WC_RETRY_EXC_ERR"},
                          provoke("works_by_hand")};
  EXPECT_EQ(recorded.explain().exit_code, 1);
  EXPECT_EQ(recorded.explain({"--allow", "rejected"}).exit_code, 1);
  const Result allowed = recorded.explain({"--allow", "rejected,injected_fault"});
  EXPECT_EQ(allowed.exit_code, 0) << allowed;
  EXPECT_THAT(allowed.out, HasSubstr(", but allowed"));
  const json connection = json::parse(recorded.explain({"--json", "--allow", "injected_fault"}).out)
                              .at("connections")
                              .at(0);
  EXPECT_EQ(connection.at("failed"), true);
  EXPECT_EQ(connection.at("allowed"), true);
  EXPECT_THAT(recorded.explain({"--allow", "injected"}), is_complaint_about("names of causes"));
}

TEST(Verdict, PassesANoteWhoseCauseIsAllowed) {
  EXPECT_EQ(
      Recorded({}, provoke("exits_without_xrc")).explain({"--allow", "unsupported_verb"}).exit_code,
      0);
}

TEST(Verdict, KeepsFailuresOnDifferentPortsApart) {
  const std::string text = Recorded{{}, provoke("two_ports_are_taken")}.explain().out;
  EXPECT_THAT(text, ContainsRegex("#1 .* is taken.*#2 .* is taken"));
}

TEST(Verdict, NamesAProgramWhoseFirstThreadUsesNoRdma) {
  EXPECT_THAT(Recorded({}, provoke("works_in_a_renamed_thread")).explain().out,
              HasSubstr("responder provoke["));
}

// The second block of shell under "In a CI job", with `make check` running these tests.
int exit_code_of_recipe(const std::string& tests) {
  const std::string page = read_file(source_directory() / "docs/compatibility.md");
  const std::size_t start =
      page.find("```sh\n", page.find("```sh\n", page.find("## In a CI job")) + 1) + 6;
  const TemporaryDirectory job;
  std::filesystem::create_directory(job / "iwarp");
  std::filesystem::create_directory_symlink(build_directory(), job / "iwarp/build");
  write_file(job / "make", "#!/bin/sh\nprovoke=iwarp/build/tests/bin/provoke\n" + tests + '\n');
  std::filesystem::permissions(job / "make", std::filesystem::perms::owner_all);
  return run({.arguments = {"sh", "-ec",
                            "PATH=$PWD:$PATH\n" +
                                page.substr(start, page.find("```", start) - start)},
              .directory = job.path()})
      .exit_code;
}

TEST(CiRecipe, PassesOnlyIfTheTestsPassAndUseRdmaWell) {
  EXPECT_EQ(exit_code_of_recipe("$provoke works_by_hand"), 0);
  EXPECT_EQ(exit_code_of_recipe("$provoke works_by_hand; exit 7"), 7);
  EXPECT_EQ(exit_code_of_recipe("$provoke rkey_is_wrong"), 1);
  EXPECT_EQ(exit_code_of_recipe("$provoke probes_and_falls_back"), 2);
  EXPECT_EQ(exit_code_of_recipe("true"), 2);
}

}  // namespace
}  // namespace iwarp::test
