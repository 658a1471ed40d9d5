// The HTML report in a real browser. Starting one is slow, so each test is a whole visit.
#include <gmock/gmock.h>

#include "tests/tools/output/browser.hpp"
#include "tests/tools/output/samples.hpp"
#include "tools/common/terminal.hpp"
#include "tools/explain/output/html.hpp"

namespace iwarp::test {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;

class Page : public testing::Test {
 protected:
  void TearDown() override { EXPECT_THAT(browser.complaints(), IsEmpty()); }

  void open(const std::string& fragment = "") {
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
  bool comes_to_show(const std::string& number) {
    return wait_until([&] { return text("#detail h2 span") == number; });
  }

  const TemporaryDirectory scratch;
  const std::filesystem::path file = scratch / "report.html";
  Browser browser;
};

TEST_F(Page, SortsFiltersAndOpensTheConnectionsOfATrace) {
  const Result result =
      run({{iwarp_command(), "explain", "--html", file, "--outcome",
            "closed,rejected,refused,terminated", source_directory() / "tests/tools/traces/0.1"}});
  ASSERT_EQ(result.exit_code, 1) << result;
  open();
  EXPECT_EQ(text("h1"), "4 of 5 connections failed");
  EXPECT_THAT(text("#gaps"), HasSubstr("left out 2 connections"));
  EXPECT_THAT(numbers(), ElementsAre("2", "3", "5", "6", "1"));
  EXPECT_TRUE(comes_to_show("#2"));
  EXPECT_THAT(browser.texts("#detail svg .arrow.responder .label"), Contains("MPA reject"));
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
  browser.type(":focus", "/TODAY");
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
  tools::Report report;
  for (int number = 1; number <= 10'000; ++number) {
    const std::string responder = "192.0.2." + std::to_string(number % 200) + ":7174";
    report.connections.push_back(
        number > 9000 ? samples::refused(responder)
                      : samples::closed(responder, std::chrono::microseconds{100 * number}));
  }
  open(report, "#4321");
  EXPECT_LT(std::filesystem::file_size(file), 5'000'000);
  EXPECT_LT(browser.result_of("return document.querySelectorAll('*').length"), 1000);
  EXPECT_EQ(text("h1"), "1,000 of 10,000 connections failed");
  EXPECT_TRUE(comes_to_show("#4321"));
  EXPECT_EQ(text("[aria-current=true] a"), "4321");
  EXPECT_THAT(browser.texts(".path li"), Contains("MPAREQ_SENT432 ms"));
  EXPECT_THAT(browser.texts("#latency tbody tr:nth-child(2) > *"),
              ElementsAre("Request to answer", "9,000", "450 ms", "810 ms", "891 ms", "900 ms"));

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
  EXPECT_EQ(text("#latency tbody td"), "45");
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
                            ".path span", "svg .arrow .label"}) {
    EXPECT_EQ(text(place), shown) << place;
  }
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
  run({{iwarp_command(), "explain", "--html", file, scratch / "trace"}});
  open();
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
  EXPECT_EQ(text("#detail"), "This report has no connection #3.");
}

}  // namespace
}  // namespace iwarp::test
