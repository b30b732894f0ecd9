//! Sightings by day, drawn as SVG. Sizes are attributes, since the pages may have no inline style.

use std::collections::BTreeMap;

use askama::Template;
use jiff::Timestamp;

use super::{counted, number};
use crate::model::{Day, Origin, Sightings};

const DAYS: i64 = 30;
/// How many quiet days a chart shows after the last sighting, before it stops following today.
const MOST_QUIET_DAYS: i64 = 21;

/// The last 30 days, small enough for a row of a table.
#[derive(Template)]
#[template(path = "parts/sparkline.html")]
pub struct Sparkline {
    counts: Vec<u32>,
}

impl Sparkline {
    const HEIGHT: u32 = 28;

    pub fn of(days: &BTreeMap<Day, u32>, now: Timestamp) -> Self {
        let count = |day| days.get(&day).copied().unwrap_or(0);
        let counts = days_up_to(Day::of(now)).map(count).collect();
        Self { counts }
    }

    pub fn total(&self) -> u32 {
        self.counts.iter().sum()
    }

    pub fn today(&self) -> u32 {
        self.counts.last().copied().unwrap_or(0)
    }

    /// One upright stroke for each day with a sighting. A lone sighting is not drawn as a peak.
    fn strokes(&self) -> String {
        let peak = self.counts.iter().copied().fold(3, u32::max);
        let stroke = |(day, &count): (usize, &u32)| {
            let height = (count * Self::HEIGHT).div_ceil(peak).max(3);
            (count > 0).then(|| format!("M{} {}v-{height}", 4 * day + 2, Self::HEIGHT))
        };
        self.counts.iter().enumerate().filter_map(stroke).collect()
    }
}

/// Thirty days of stacked bars. Its lengths are percentages, so it fits any width.
#[derive(Template)]
#[template(path = "parts/chart.html")]
pub struct Chart {
    layers: Vec<Layer>,
    last_day: Day,
}

struct Layer {
    name: &'static str,
    class: &'static str,
    days: BTreeMap<Day, u32>,
}

struct Column {
    left: f64,
    date: Option<String>,
    summary: String,
    bars: Vec<Bar>,
}

struct Bar {
    class: &'static str,
    top: f64,
    height: f64,
}

impl Chart {
    /// By origin if `sightings` has them all, or else only the `totals`.
    pub fn of(sightings: &Sightings, totals: &BTreeMap<Day, u32>, now: Timestamp) -> Self {
        let today = Day::of(now);
        let last_seen = totals.keys().next_back().unwrap_or(&today);
        let last_day = today.min(Day(last_seen.0 + MOST_QUIET_DAYS));
        let layer = |name, class, holds: fn(&Origin) -> bool| {
            let mut days = BTreeMap::new();
            for sighting in sightings.list.iter().filter(|it| holds(&it.origin)) {
                *days.entry(Day::of(sighting.began)).or_default() += 1;
            }
            Layer { name, class, days }
        };
        let mut layers = if sightings.complete_from > days_up_to(last_day).next() {
            let (name, class, days) = ("Anywhere", "pulls", totals.clone());
            vec![Layer { name, class, days }]
        } else {
            vec![
                layer("On a trunk", "trunk", |it| matches!(it, Origin::Trunk(_))),
                layer("On pull requests", "pulls", |it| {
                    matches!(it, Origin::Pull { .. } | Origin::MergeQueue { .. })
                }),
                layer("On other branches", "other", |it| *it == Origin::Other),
            ]
        };
        layers.retain(|layer| days_up_to(last_day).any(|day| layer.on(day) > 0));
        Self { layers, last_day }
    }

    fn on(&self, day: Day) -> u32 {
        self.layers.iter().map(|layer| layer.on(day)).sum()
    }

    fn description(&self) -> String {
        let total: u32 = days_up_to(self.last_day).map(|day| self.on(day)).sum();
        let (total, end) = (counted(total, "sighting"), date(self.last_day));
        format!("{total} in the {DAYS} days up to {end}")
    }

    /// The top of the scale: a round number whose half is whole.
    fn ceiling(&self) -> u32 {
        let days = days_up_to(self.last_day);
        let peak = days.map(|day| self.on(day)).fold(1, u32::max);
        peak.next_multiple_of(2 * 10_u32.pow((peak / 2).max(1).ilog10()))
    }

    fn columns(&self) -> Vec<Column> {
        let scale = 100.0 / f64::from(self.ceiling());
        let column = |(day, index): (Day, i32)| {
            let mut top = 100.0;
            let present = self.layers.iter().filter(|layer| layer.on(day) > 0);
            let bars = present.map(|layer| {
                let (class, height) = (layer.class, scale * f64::from(layer.on(day)));
                top -= height;
                Bar { class, top, height }
            });
            Column {
                left: 100.0 * f64::from(index) / DAYS as f64,
                date: ((self.last_day.0 - day.0) % 7 == 0).then(|| date(day)),
                summary: format!("{}: {}", date(day), counted(self.on(day), "sighting")),
                bars: bars.collect(),
            }
        };
        days_up_to(self.last_day).zip(0..).map(column).collect()
    }
}

impl Layer {
    fn on(&self, day: Day) -> u32 {
        self.days.get(&day).copied().unwrap_or(0)
    }
}

fn days_up_to(last: Day) -> impl Iterator<Item = Day> {
    (last.0 - DAYS + 1..=last.0).map(Day)
}

fn date(day: Day) -> String {
    let start = Timestamp::from_second(day.0 * 24 * 60 * 60).unwrap_or_default();
    start.strftime("%-d %b").to_string()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::examples::{days_ago, now, on_pull, sighting, trunk};

    fn totals(age: i64, count: u32) -> BTreeMap<Day, u32> {
        [(Day::of(days_ago(age)), count)].into()
    }

    fn of_totals(age: i64, count: u32) -> Chart {
        let cut = Sightings {
            list: Vec::new(),
            complete_from: Some(Day::of(now())),
        };
        Chart::of(&cut, &totals(age, count), now())
    }

    #[test]
    fn a_days_origins_are_stacked() {
        let list = [trunk("main"), on_pull(1, "main"), on_pull(2, "main")];
        let sightings = Sightings {
            list: list.map(|origin| sighting(origin, 0)).into(),
            complete_from: None,
        };
        let today = Chart::of(&sightings, &totals(0, 3), now()).columns().pop();
        let bars = today.unwrap().bars.into_iter();
        let bars: Vec<_> = bars.map(|bar| (bar.class, bar.top, bar.height)).collect();
        assert_eq!(bars, [("trunk", 75.0, 25.0), ("pulls", 25.0, 50.0)]);
    }

    #[test]
    fn the_scale_ends_at_a_round_number() {
        let ceilings = [1, 7, 19, 21, 730].map(|peak| of_totals(0, peak).ceiling());
        assert_eq!(ceilings, [2, 8, 20, 40, 800]);
    }

    #[test]
    fn an_old_crash_is_shown_in_its_own_time() {
        let description = of_totals(60, 5).description();
        assert_eq!(description, "5 sightings in the 30 days up to 7 May");
    }

    #[test]
    fn a_sparkline_ends_today() {
        assert_eq!(Sparkline::of(&totals(0, 9), now()).strokes(), "M118 28v-28");
        assert_eq!(Sparkline::of(&totals(30, 9), now()).strokes(), "");
    }
}
