//! When a cron line in a time zone comes due.

use channels_core::{ConfigError, Timestamp};
use croner::Cron;
use croner::parser::{CronParser, FixedTimeRule, Year};
use jiff::tz::TimeZone;

use super::Schedule;

pub struct Timetable {
    cron: Cron,
    zone: TimeZone,
}

impl Timetable {
    pub fn read(name: &str, schedule: &Schedule) -> Result<Self, ConfigError> {
        let at = |key, message| ConfigError::at(format!("schedules.{name}.{key}"), message);
        let (line, zone) = (&schedule.cron, &schedule.time_zone);
        // By this rule "30 2,14 * * *" too runs once on a day that skips or repeats its hour.
        let parser = CronParser::builder().year(Year::Disallowed).fixed_time_rule(FixedTimeRule::NoWildcard).build();
        let cron = parser.parse(line).map_err(|error| {
            at("cron", format!("{line:?} is not a cron line, such as \"0 9 * * MON-FRI\": {error}"))
        })?;
        let zone = TimeZone::get(zone.trim()).ok().filter(|zone| !zone.is_unknown()).ok_or_else(|| {
            at(
                "time_zone",
                format!("{zone:?} is not in this system's time zone data; a name is like \"Europe/Berlin\""),
            )
        })?;
        let timetable = Self { cron, zone };
        match timetable.next(Timestamp::now()) {
            Some(_) => Ok(timetable),
            None => Err(at("cron", format!("{line:?} names a day that never comes"))),
        }
    }

    /// The first time that is later than `after`.
    pub fn next(&self, after: Timestamp) -> Option<Timestamp> {
        let after =
            jiff::Timestamp::from_second((after.0 / 1000).cast_signed()).ok()?.to_zoned_datetime(self.zone.clone());
        let next = self.cron.find_next_occurrence(&after, false).ok()?;
        u64::try_from(next.timestamp().as_millisecond()).ok().map(Timestamp)
    }
}
