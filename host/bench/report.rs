//! The result of a case, as a line of the table and as JSON.

use super::{Case, Work, timing::Timing};
use serde::Serialize;
use std::fmt;

/// What was measured for one case. Times are medians.
#[derive(Clone, Debug, Serialize)]
pub struct Record {
    /// The operation.
    pub op: String,
    /// The element type.
    pub dtype: &'static str,
    /// The sizes.
    pub shape: Vec<usize>,
    /// Our time for one call, in microseconds.
    pub ours_us: f64,
    /// The peer's name.
    pub peer: &'static str,
    /// The peer's time, or `None` if it is missing.
    pub peer_us: Option<f64>,
    #[serde(skip)]
    details: Details,
}

#[derive(Clone, Debug)]
struct Details {
    name: String,
    work: Work,
    spreads: (f64, Option<f64>),
    ceiling: Option<f64>,
    fits_in_cache: bool,
}

impl Record {
    pub(super) fn new(
        case: &Case,
        ours: Timing,
        peer: Option<Timing>,
        ceiling: Option<f64>,
        fits_in_cache: bool,
    ) -> Self {
        let spreads = (ours.spread, peer.map(|peer| peer.spread));
        Self {
            op: case.op.clone(),
            dtype: case.dtype,
            shape: case.shape.clone(),
            ours_us: ours.median_us,
            peer: case.peer,
            peer_us: peer.map(|peer| peer.median_us),
            details: Details {
                name: case.name(),
                work: case.work,
                spreads,
                ceiling,
                fits_in_cache,
            },
        }
    }

    /// The peer's time over ours.
    pub fn ratio(&self) -> Option<f64> {
        self.peer_us.map(|peer_us| peer_us / self.ours_us)
    }
}

/// The line above a table of [`Record`]s.
pub fn heading() -> String {
    line(["case", "us", "spread", "rate", "ceiling", "peer us", "spread", "ratio", "peer"])
}

fn line([case, us, spread, rate, share, peer_us, peer_spread, ratio, peer]: [&str; 9]) -> String {
    format!(
        "{case:<40} {us:>10} {spread:>6} {rate:>15} {share:>7} {peer_us:>10} {peer_spread:>6} \
         {ratio:>7}  {peer}"
    )
}

impl fmt::Display for Record {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Details { name, work, spreads, ceiling, fits_in_cache } = &self.details;
        let (amount, unit, scale) = match *work {
            Work::Bytes(bytes) | Work::Transfer(bytes) => (bytes, "GB/s", 1e9),
            Work::Flops(flops) => (flops, "TFLOP/s", 1e12),
        };
        let rate = amount as f64 / self.ours_us * 1e6;
        let percent =
            |share: Option<f64>| share.map_or("-".into(), |s| format!("{:.1}%", s * 100.0));
        let share = percent(ceiling.map(|ceiling| rate / ceiling));
        f.write_str(&line([
            name,
            &format!("{:.2}", self.ours_us),
            &percent(Some(spreads.0)),
            &format!("{:.2} {unit}", rate / scale),
            if *fits_in_cache { "in L2" } else { &share },
            &self.peer_us.map_or("missing".into(), |us| format!("{us:.2}")),
            &percent(spreads.1),
            &self.ratio().map_or("-".into(), |ratio| format!("{ratio:.3}")),
            self.peer,
        ]))
    }
}
