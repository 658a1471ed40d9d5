// The HTML report in a real browser. Starting one is slow, so each test is a whole visit.
#include <gmock/gmock.h>

#include "tests/tools/output/browser.hpp"
#include "tests/tools/output/samples.hpp"
#include "tools/common/terminal.hpp"
#include "tools/explain/output/html.hpp"

namespace iwarp::test {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::Each;
using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::SizeIs;
using testing::StartsWith;

constexpr int kPhone = 375;
constexpr int kDesktop = 1280;
constexpr int kHeight = 700;

std::filesystem::path stored_trace() { return source_directory() / "tests/tools/traces/0.1"; }

// The first `working` ones work, each slower than the last. The rest are refused.
tools::Report crowd(int size, int working) {
  tools::Report report;
  for (int number = 1; number <= size; ++number) {
    const std::string responder = "192.0.2." + std::to_string(number % 200) + ":7174";
    report.connections.push_back(
        number > working ? samples::refused(responder)
                         : samples::closed(responder, std::chrono::microseconds{100 * number}));
  }
  return report;
}

class Page : public testing::Test {
 protected:
  explicit Page(int width = kDesktop) { browser.emulate_window(width, kHeight); }
  void TearDown() override { EXPECT_THAT(browser.complaints(), IsEmpty()); }

  void explain(Arguments arguments, const std::string& fragment = "") {
    arguments.insert(arguments.begin(), {iwarp_command(), "explain", "--html", file});
    const Result result = run({arguments});
    ASSERT_THAT(result.exit_code, testing::AnyOf(0, 1)) << result;
    open(fragment);
  }
  void open(const std::string& fragment = "") {
    browser.open("about:blank");  // or a new fragment alone would not load the file again
    browser.open("file://" + file.string() + fragment);
  }
  void open(const tools::Report& report, const std::string& fragment = "") {
    write_file(file, listing_as_html(list(report), {samples::kAwkward}));
    open(fragment);
  }

  std::string text(const std::string& selector) { return browser.texts(selector).at(0); }
  Arguments numbers() { return browser.texts("#connections tbody a"); }
  void sort_by(int column) {
    browser.click("#connections th:nth-child(" + std::to_string(column) + ") button");
  }
  bool comes_true(const std::string& expression) {
    return wait_until([&] { return browser.result_of("return " + expression) == true; });
  }
  bool comes_to_show(const std::string& number) {
    return comes_true(
        "detail.checkVisibility() && detail.getBoundingClientRect().top >= 0 && "
        "detail.querySelector('h2 span').textContent == '" +
        number + "'");
  }
  // The element must also be in the window.
  bool comes_to_focus(const std::string& selector) {
    return comes_true("document.activeElement.matches(`" + selector +
                      "`) && "
                      "(({top, bottom}) => top >= 0 && bottom <= innerHeight + 1)"
                      "(document.activeElement.getBoundingClientRect())");
  }
  // The texts of the matches that are hidden, or stick out of the window or of what scrolls them.
  Arguments cut_off(const std::string& selector) {
    return browser.result_of(R"(
      const all = [...document.querySelectorAll(arguments[0])];
      if (all.length === 0) return ['nothing matches'];
      return all.filter((element) => {
        const { left, right } = element.getBoundingClientRect();
        const frame = (element.closest('.scrolls, .card') ?? document.body).getBoundingClientRect();
        return !element.checkVisibility() || left < frame.left ||
            right > Math.min(frame.right, innerWidth) + 1 ||
            element.scrollWidth > element.clientWidth + 6 && element.clientWidth > 0;
      }).map((element) => element.textContent))",
                             {selector});
  }

  const TemporaryDirectory scratch;
  const std::filesystem::path file = scratch / "report.html";
  Browser browser;
};

class PageAtWidth : public Page, public testing::WithParamInterface<int> {
 protected:
  PageAtWidth() : Page{GetParam()} {}

  static std::string row(int number) {
    return "#connections a[href='#" + std::to_string(number) + "']";
  }
  Arguments found_by(const std::string& words) {
    browser.result_of("search.value = ''");
    browser.type("#search", words);
    return numbers();
  }
};

INSTANTIATE_TEST_SUITE_P(, PageAtWidth, testing::Values(kPhone, kDesktop),
                         testing::PrintToStringParamName());

TEST_P(PageAtWidth, CutsNothingOff) {
  tools::Report report{{samples::closed("[2001:db8:1111:2222:3333:4444:5555:6666]:7174")}};
  report.connections[0].initiator->local = "[2001:db8:aaaa:bbbb:cccc:dddd:eeee:ffff]:40000";
  report.connections[0].diagnosis = {"event_never_acknowledged_by_program", "open", true, "Hangs."};
  open(report);
  EXPECT_THAT(browser.texts("#connections tr > :last-child"), ElementsAre("Set-up", "540 \u00b5s"));
  EXPECT_THAT(cut_off("#overview :is(th, td, .source span)"), IsEmpty());

  explain({stored_trace()}, "#5");
  EXPECT_THAT(cut_off(".sequence :is(.ends div, .time, .lane, .label), dd, .path li"), IsEmpty());
  EXPECT_EQ(browser.result_of("return document.documentElement.scrollWidth <= innerWidth"), true);
  EXPECT_GE(browser.result_of(
                "return parseFloat(getComputedStyle(document.querySelector('.lane')).fontSize)"),
            11);
}

TEST_P(PageAtWidth, ScrollsTheDetailsByKeyboard) {
  explain({stored_trace()});
  const std::string end_is_in_view =
      "detail.querySelector('.paths').getBoundingClientRect().bottom <= innerHeight";
  browser.type(row(3), Browser::kArrowDown);
  browser.press(Browser::kArrowDown);
  ASSERT_TRUE(comes_to_focus(row(5)));
  browser.press(Browser::kEnter);
  ASSERT_TRUE(comes_to_show("#5"));
  ASSERT_EQ(browser.result_of("return " + end_is_in_view), false);
  browser.press(Browser::kEnd);
  EXPECT_TRUE(comes_true(end_is_in_view));
  browser.press(Browser::kEscape);
  EXPECT_TRUE(comes_to_focus(row(5)));
}

TEST_P(PageAtWidth, ReturnsToTheRowThatWasOpened) {
  open(crowd(60, 59));
  browser.click("#next");
  browser.click(row(45));
  ASSERT_TRUE(comes_to_show("#45"));
  browser.go_back();
  EXPECT_TRUE(comes_to_focus(row(45)));
  EXPECT_EQ(text("#range"), "26 to 50 of 60");

  // The row is the chosen one after the first round.
  for (int round = 0; round < 2; ++round) {
    browser.click("#connections tr:has([href='#45']) .badge");
    EXPECT_TRUE(comes_to_show("#45"));
    EXPECT_TRUE(comes_true("document.activeElement == detail"));
    GetParam() == kPhone ? browser.click("#back") : browser.press(Browser::kEscape);
    EXPECT_TRUE(comes_to_focus(row(45)));
  }

  open();
  browser.click("#findings a");
  ASSERT_TRUE(comes_to_show("#60"));
  browser.go_back();
  EXPECT_TRUE(comes_to_focus("#findings a"));
}

TEST_P(PageAtWidth, FindsFailuresAndNumbers) {
  tools::Report report = crowd(222, 220);
  report.connections[0].remarks = {"An earlier attempt failed."};
  open(report);
  EXPECT_THAT(found_by("failed"), ElementsAre("221", "222"));
  EXPECT_THAT(found_by("#22"), ElementsAre("22"));
  EXPECT_THAT(found_by("#22 #221 FAILED"), ElementsAre("221"));
}

TEST_P(PageAtWidth, SumsUpTheWholeInput) {
  explain({stored_trace()});
  EXPECT_EQ(text("#inputs"), stored_trace());
  EXPECT_THAT(text("#date"), StartsWith("recorded 2026-12-25 13:"));
  EXPECT_THAT(text("#findings .advice"), StartsWith("Try: That private data"));
  EXPECT_THAT(browser.texts("#findings .advice code"), Contains("ss -tln"));
  EXPECT_THAT(cut_off("#inputs, #date, #findings .advice"), IsEmpty());
  const std::string verdict = text("h1");
  EXPECT_EQ(verdict, "4 of 7 connections failed");

  explain({"--outcome", "closed", stored_trace()});
  EXPECT_THAT(numbers(), ElementsAre("1"));
  EXPECT_EQ(text("h1"), verdict);
  EXPECT_THAT(text("#gaps"), HasSubstr("left out 6 connections, of which 4 failed"));

  tools::Report report{{samples::closed()}};
  report.notes.push_back({.process = report.connections[0].initiator->process,
                          .text = "ibv_create_qp",
                          .failed = true});
  open(report);
  EXPECT_THAT(text("h1"), Not(HasSubstr("none failed")));
  EXPECT_EQ(text("#findings p"), "Failed in client[7]: ibv_create_qp");
}

TEST_P(PageAtWidth, AddsUpThePhases) {
  open({{samples::closed(), samples::refused()}});
  EXPECT_THAT(browser.texts("#latency tr > :nth-child(-n + 3)"),
              ElementsAre("Phase", "Share", "Median",                   //
                          "TCP handshake", "18.5%", "100 \u00b5s",      //
                          "Request to answer", "74.1%", "400 \u00b5s",  //
                          "Answer to ready", "7.4%", "40 \u00b5s",      //
                          "Total", "100.0%", "540 \u00b5s"));
  browser.click(row(1));
  EXPECT_EQ(browser.result_of("return detail.querySelectorAll('dd')[2].innerText"
                              ".replaceAll('\\u00a0', ' ').replaceAll('\\u00b5', 'u')"),
            "540 us = TCP handshake 100 us + Request to answer 400 us + Answer to ready 40 us");
}

TEST_P(PageAtWidth, SaysWhoTerminatedAndWhatIsInferred) {
  const auto expect_terminate_from_responder = [&](const std::string& numbers) {
    EXPECT_EQ(text(".terminate .shaft"), "Terminate " + numbers + " from the responder");
    EXPECT_THAT(cut_off(".terminate .shaft span"), IsEmpty());
    EXPECT_THAT(browser.texts(".responder .aside"), Contains(HasSubstr("TERMINATE (sent)")));
    EXPECT_THAT(browser.texts(".initiator .aside"), Contains(HasSubstr("TERMINATE (received)")));
  };
  const std::string mark = "\u2020";
  explain({stored_trace()}, "#5");
  expect_terminate_from_responder("0/1/2");
  EXPECT_THAT(text("#detail"), Not(HasSubstr(mark)));

  explain({source_directory() / "tests/tools/captures/siw/terminate-remote-access.pcap"}, "#1");
  expect_terminate_from_responder("1/1/0");
  EXPECT_THAT(browser.texts(".sequence .state"), AllOf(Not(IsEmpty()), Each(EndsWith(mark))));
  EXPECT_THAT(browser.texts(".sequence .arrow"), Each(Not(HasSubstr(mark))));
  EXPECT_THAT(text(".legend"), StartsWith(mark + " inferred"));
}

TEST_F(Page, SortsFiltersAndOpensTheConnectionsOfATrace) {
  explain({"--outcome", "closed,rejected,refused,terminated", stored_trace()});
  EXPECT_THAT(numbers(), ElementsAre("2", "3", "5", "1", "6"));
  EXPECT_TRUE(comes_to_show("#2"));
  EXPECT_THAT(browser.texts(".arrow.responder .label"), Contains("MPA reject"));
  EXPECT_THAT(browser.texts("#detail dd"), Contains("9 bytes: \"not today\""));

  sort_by(1);
  EXPECT_THAT(numbers(), ElementsAre("1", "2", "3", "5", "6"));
  sort_by(1);
  EXPECT_THAT(numbers(), ElementsAre("6", "5", "3", "2", "1"));
  browser.click("option[value=rejected]");
  EXPECT_THAT(numbers(), ElementsAre("6", "2"));
  browser.click("#connections tbody tr");
  EXPECT_TRUE(comes_to_show("#6"));

  browser.type("#connections tbody a", Browser::kArrowDown);
  EXPECT_TRUE(comes_to_show("#2"));
  EXPECT_EQ(text(":focus"), "2");
  browser.type("#connections tbody a", Browser::kEnter);
  EXPECT_TRUE(comes_to_show("#6"));
  browser.press("/");
  browser.type(":focus", "TODAY");
  EXPECT_THAT(numbers(), ElementsAre("2"));
  browser.type(":focus", " tomorrow");
  EXPECT_EQ(text("#range"), "No connection matches");

  const auto background = [&](const char* scheme) {
    browser.emulate_colour_scheme(scheme);
    return browser.result_of("return getComputedStyle(document.body).backgroundColor");
  };
  EXPECT_NE(background("light"), background("dark"));
  EXPECT_EQ(browser.result_of("return performance.getEntriesByType('resource').length"), 0);
}

TEST_F(Page, DrawsOnlyWhatIsInViewOfTenThousandConnections) {
  open(crowd(10'000, 9000), "#4321");
  EXPECT_LT(std::filesystem::file_size(file), 5'000'000);
  EXPECT_LT(browser.result_of("return document.querySelectorAll('*').length"), 1000);
  EXPECT_EQ(text("h1"), "1,000 of 10,000 connections failed");
  EXPECT_TRUE(comes_to_show("#4321"));
  EXPECT_EQ(text("[aria-current=true] a"), "4321");
  EXPECT_THAT(browser.texts(".path li"), Contains("MPAREQ_SENT432 ms"));
  EXPECT_THAT(browser.texts("#latency tbody tr:nth-child(2) > *"),
              ElementsAre("Request to answer", "100.0%", "450 ms", "810 ms", "891 ms", "900 ms"));

  sort_by(7);
  EXPECT_EQ(numbers().at(0), "1");
  sort_by(7);
  EXPECT_EQ(numbers().at(0), "9000");
  browser.click("#next");
  EXPECT_EQ(numbers().at(0), "8975");
  EXPECT_EQ(text("#range"), "26 to 50 of 10,000");
  sort_by(5);
  browser.click("#next");
  browser.click("#next");
  browser.click("#next");
  browser.click("#next");
  EXPECT_EQ(text("#connections tbody td:nth-child(5)"), "192.0.2.2:7174");

  browser.type("#search", "192.0.2.77: closed");
  EXPECT_EQ(text("#range"), "1 to 25 of 45");
  EXPECT_THAT(text("#measured"), StartsWith("of 45 "));
  browser.click("#findings button");
  EXPECT_THAT(numbers(), ElementsAre("9001", "9201", "9401", "9601", "9801"));
  browser.click("#group");
  EXPECT_EQ(text("#range"), "1 to 25 of 10,000");
  browser.click("#more-findings");
  EXPECT_THAT(browser.texts("#findings li"), SizeIs(54));
}

TEST_F(Page, KeepsTheInputAsText) {
  open({{samples::awkward()}, {.flaws = {samples::kAwkward}, .damage = {samples::kAwkward}}});
  const std::string shown = tools::escaped(samples::kAwkward);
  for (const char* place : {"#inputs", "#gaps li", "#findings p", "td .badge", ".summary",
                            ".path span", ".arrow .label", ".trouble .label"}) {
    EXPECT_EQ(text(place), shown) << place;
  }
  EXPECT_EQ(text("#findings .advice"), "Try: " + shown);
  EXPECT_EQ(text("#connections td:nth-child(3)"), shown);
  EXPECT_THAT(browser.texts("#detail dd"), Contains("21 bytes: \"</script><!--<script>\""));
  EXPECT_THAT(browser.texts("script, img"), SizeIs(2));

  // The policy would stop a mistake in the page, too.
  EXPECT_THAT([&] { browser.result_of("document.body.innerHTML = 'x'"); },
              testing::ThrowsMessage<std::runtime_error>(HasSubstr("TrustedHTML")));
  EXPECT_THAT(browser.complaints().dump(), HasSubstr("TrustedHTML"));
}

TEST_F(Page, LinksAnRdsPeersBreaksToTheirConnections) {
  const Result stress = run(
      {{iwarp_command(), "run", "--trace", scratch / "trace", "--fault", "reset after 300 messages",
        "--", iwarp_command(), "rds", "stress", "--self", "--one-way", "-n", "1000"}});
  ASSERT_TRUE(stress.succeeded()) << stress;
  explain({scratch / "trace"});
  EXPECT_THAT(browser.texts("#rds b"),
              ElementsAre(HasSubstr("reconnects"), HasSubstr("reconnects")));
  const std::string second_link = "#rds a:nth-of-type(2)";
  browser.click(second_link);
  EXPECT_TRUE(comes_to_show(text(second_link)));
  EXPECT_THAT(text(".summary"), HasSubstr("'reset after 300 messages' was injected"));
}

TEST_F(Page, SaysWhenThereIsNothingToShow) {
  open(tools::Report{}, "#3");
  EXPECT_EQ(text("h1"), "No RDMA connections were recorded");
  EXPECT_EQ(text("#connection"), "This report has no connection #3.");
}

}  // namespace
}  // namespace iwarp::test
