//! The geometry of the plot of findings over time, in per cent of its area.

use std::fmt::Write;

use serde::Serialize;

const MOST_TICKS: f64 = 6.0;

#[derive(Serialize)]
pub struct Plot {
    /// The SVG path of the rising steps.
    steps: String,
    points: Vec<Point>,
    times: Vec<Tick>,
    counts: Vec<Tick>,
}

#[derive(Serialize)]
struct Point {
    x: f64,
    y: f64,
    /// Its place in the list that was given.
    event: usize,
}

#[derive(Debug, PartialEq, Serialize)]
struct Tick {
    at: f64,
    label: String,
}

impl Plot {
    pub fn new(event_seconds: &[f64], all_seconds: f64) -> Self {
        let end = event_seconds.iter().copied().fold(all_seconds, f64::max).max(1.0);
        let top = event_seconds.len().max(1) as f64;
        let mut events: Vec<_> = event_seconds.iter().enumerate().collect();
        events.sort_by(|one, other| one.1.total_cmp(other.1));
        let point = |(before, (event, seconds)): (usize, (usize, &f64))| Point {
            x: percent(*seconds, end),
            y: 100.0 - percent(before as f64 + 1.0, top),
            event,
        };
        let points: Vec<_> = events.into_iter().enumerate().map(point).collect();
        let mut steps = String::from("M0 100");
        for point in &points {
            let _ = write!(steps, "H{}V{}", point.x, point.y);
        }
        let (unit, name) = time_unit(end);
        Self { steps: steps + "H100", points, times: ticks(end / unit, name), counts: ticks(top, "") }
    }
}

pub fn duration(seconds: f64) -> String {
    let (unit, name) = time_unit(seconds);
    format!("{:.0}{name}", seconds / unit)
}

fn time_unit(seconds: f64) -> (f64, &'static str) {
    [(3600.0, " h"), (60.0, " min")]
        .into_iter()
        .find(|(unit, _)| seconds >= 3.0 * unit)
        .unwrap_or((1.0, " s"))
}

fn percent(part: f64, whole: f64) -> f64 {
    (part / whole * 10_000.0).round() / 100.0
}

/// Whole numbers from zero to `end`, in steps of 1, 2 or 5 times a power of ten.
fn ticks(end: f64, unit: &str) -> Vec<Tick> {
    let power = 10_f64.powf((end / MOST_TICKS).log10().floor()).max(1.0);
    let step =
        [1.0, 2.0, 5.0].into_iter().find(|digit| end / (digit * power) <= MOST_TICKS).unwrap_or(10.0) * power;
    let values = (0..=MOST_TICKS as u8).map(|number| f64::from(number) * step).filter(|&value| value <= end);
    values.map(|value| Tick { at: percent(value, end), label: format!("{value}{unit}") }).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn steps_rise_in_order_of_time() {
        let plot = Plot::new(&[300.0, 60.0], 600.0);
        assert_eq!(plot.steps, "M0 100H10V50H50V0H100");
        assert_eq!(plot.points.iter().map(|point| point.event).collect::<Vec<_>>(), [1, 0]);
        assert_eq!(plot.times[1], Tick { at: 20.0, label: "2 min".into() });
        assert_eq!(plot.counts.len(), 3);
    }

    #[test]
    fn an_empty_hunt_is_a_flat_line() {
        assert_eq!(Plot::new(&[], 0.0).steps, "M0 100H100");
    }
}
