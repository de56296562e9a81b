#include "tests/log/log_fixture.h"

namespace hyperclr {
namespace {

constexpr int64_t kSecond = 1'000'000;
constexpr int64_t kDay = 86'400 * kSecond;
constexpr int64_t kMarch12 = 1'710'201'600 * kSecond;  // 2024, midnight UTC
constexpr int64_t kAfternoon = kMarch12 + (15 * 3600 + 50 * 60) * kSecond;

// Each user has one event, so the times stay in this order. The first is on line 2.
std::string log_with(const std::vector<std::string>& times) {
  std::string text = "user\titem\ttime\n";
  for (size_t i = 0; i < times.size(); ++i) text += std::to_string(i) + "\ta\t" + times[i] + "\n";
  return text;
}

class Times : public LogFixture {
 protected:
  std::vector<int64_t> parsed(const std::vector<std::string>& times,
                              DateOrder order = DateOrder::automatic) {
    return read(log_with(times), {.date_order = order}).histories.times;
  }
};

TEST_F(Times, SpellingsOfADay) {
  for (const char* text :
       {"20240312", "20240312.0", "2024-03-12", "2024/3/12", "2024.03.12", "12 Mar 2024",
        "12-MAR-24", "March 12, 2024", "Tuesday, March 12th, 2024", "2024-Mar-12"}) {
    EXPECT_THAT(parsed({text}), ElementsAre(kMarch12)) << text;
  }
}

TEST_F(Times, SpellingsOfAMoment) {
  for (const char* text :
       {"1710258600", "1710258600.0", "1710258600000", "1710258600000000", "1710258600000000000",
        "20240312155000", "20240312T155000Z", "2024-03-12 15:50", "2024-03-12T15:50:00Z",
        "2024-03-12T16:50:00+01:00", "2024-03-12 10:20:00 -0530", "2024-03-13 00:50:00+09",
        "2024-03-12 15:50:00.000 UTC", "Mar 12, 2024, 3:50 PM", "Tue, 12 Mar 2024 15:50:00 GMT",
        "12/Mar/2024:15:50:00 +0000"}) {
    EXPECT_THAT(parsed({text}), ElementsAre(kAfternoon)) << text;
  }
}

TEST_F(Times, NumbersWithExponentsOrThousands) {
  for (const char* text :
       {"1.710258600e9", "1,710258600E+09", "1.710258600000000000e+09", "1,710,258,600",
        "1.710.258.600,00", "1'710'258'600'000", "1\u00a0710\u00a0258\u00a0600"}) {
    EXPECT_THAT(parsed({text}), ElementsAre(kAfternoon)) << text;
  }
  EXPECT_THAT(parsed({"2.0240312E+07"}), ElementsAre(kMarch12));
  EXPECT_THAT(parsed({"1.7102586005e9"}), ElementsAre(kAfternoon + kSecond / 2));
  EXPECT_THAT(failure(log_with({"1.71026E+09"})), HasSubstr("may have been rounded"));
  // The first could be 351.387 seconds, so the second may not pass as a larger number.
  EXPECT_THAT(failure(log_with({"351,387", "1,160,752"})), HasSubstr("line 3: cannot read"));
}

TEST_F(Times, KeepsMicroseconds) {
  for (const char* text : {"1710258600.123456", "1710258600,123456", "1710258600123.456",
                           "1710258600123456", "2024-03-12T15:50:00.123456789Z"}) {
    EXPECT_THAT(parsed({text}), ElementsAre(kAfternoon + 123'456)) << text;
  }
}

TEST_F(Times, TwelveOClock) {
  EXPECT_THAT(parsed({"2024-03-12 12:00 AM", "2024-03-12 12:00 pm", "2024-03-12 24:00"}),
              ElementsAre(kMarch12, kMarch12 + kDay / 2, kMarch12 + kDay));
}

TEST_F(Times, RefusesWhatIsNoTime) {
  for (const char* text :
       {"2023-02-29", "2024-13-01", "2024-03-12 25:00", "2024-03-12 15:61", "2024-03-12 15:50 CST",
        "2024-03-12 13:00 PM", "Mar 12 15:10:00", "15:50", "1.71E+09", "-1", "NaN",
        "99999999999999999999", "1,71,025,8600", "9999-12-31 24:00", "1000-01-01 00:00+01"}) {
    EXPECT_THAT(failure(log_with({"2024-03-12", text})), HasSubstr("line 3: cannot read the time"))
        << text;
  }
}

TEST_F(Times, ColumnSettlesDayAndMonth) {
  EXPECT_THAT(parsed({"12/03/2024 15:50", "13/03/2024"}), ElementsAre(kAfternoon, kMarch12 + kDay));
  EXPECT_THAT(parsed({"3/12/24 3:50 PM", "3/13/24"}), ElementsAre(kAfternoon, kMarch12 + kDay));
  EXPECT_THAT(parsed({"13.03.2024", "12.03.2024"}), ElementsAre(kMarch12 + kDay, kMarch12));
  EXPECT_THAT(parsed({"03/03/2024"}), ElementsAre(kMarch12 - 9 * kDay));
}

TEST_F(Times, UnsettledColumnNeedsTheOption) {
  EXPECT_THAT(failure(log_with({"03/03/2024", "12/03/2024"})),
              AllOf(HasSubstr("line 3"), HasSubstr("--date-order")));
  EXPECT_THAT(failure(log_with({"24/03/12"})), HasSubstr("--date-order"));
  EXPECT_THAT(parsed({"12/03/2024"}, DateOrder::day_first), ElementsAre(kMarch12));
  EXPECT_THAT(parsed({"03/12/2024"}, DateOrder::month_first), ElementsAre(kMarch12));
  EXPECT_THAT(parsed({"24/03/12"}, DateOrder::year_first), ElementsAre(kMarch12));
  EXPECT_THAT(failure(log_with({"13/03/2024"}), {.date_order = DateOrder::month_first}),
              HasSubstr("does not fit --date-order"));
}

TEST_F(Times, ColumnMustAgreeWithItself) {
  EXPECT_THAT(failure(log_with({"13/03/2024", "03/14/2024"})),
              AllOf(HasSubstr("line 3:"), HasSubstr("on line 2")));
  EXPECT_THAT(failure(log_with({"1710258600", "1710258600000"})), HasSubstr("use one unit"));
  EXPECT_THAT(failure(log_with({"20240312", "20240231", "20240313"})), HasSubstr("line 3:"));
  EXPECT_THAT(failure(log_with({"2024-03-12", "45363"})), HasSubstr("line 3:"));
}

TEST_F(Times, SmallNumbersAreSeconds) {
  EXPECT_THAT(parsed({"0", "20240312", "7"}), ElementsAre(0, 20'240'312 * kSecond, 7 * kSecond));
  EXPECT_THAT(notes, ElementsAre(HasSubstr("count as seconds")));
}

}  // namespace
}  // namespace hyperclr
