//! The chart of ratio against size.

use super::Record;
use anyhow::{Result, ensure};
use plotters::prelude::*;
use std::{collections::BTreeMap, path::Path};

/// Draws one line for each operation, type and peer as an SVG file.
pub fn plot(records: &[Record], title: &str, path: &Path) -> Result<()> {
    let mut series = BTreeMap::<_, Vec<_>>::new();
    for record in records {
        let size = record.shape.iter().map(|&side| (side as f64).log2()).sum::<f64>();
        if let Some(ratio) = record.ratio() {
            let label = format!("{} {} against {}", record.op, record.dtype, record.peer);
            series.entry(label).or_default().push((size, ratio.log2()));
        }
    }
    ensure!(!series.is_empty(), "there is no ratio to plot, because no case had its peer");
    let points = || series.values().flatten();
    let (left, right) = bounds(points().map(|point| point.0));
    let (bottom, top) = bounds(points().map(|point| point.1).chain([-0.5, 1.0]));

    let area = SVGBackend::new(path, (960, 540)).into_drawing_area();
    area.fill(&WHITE)?;
    let mut chart = ChartBuilder::on(&area)
        .caption(title, ("sans-serif", 20))
        .margin(12)
        .x_label_area_size(40)
        .y_label_area_size(56)
        .build_cartesian_2d(left - 1.0..right + 1.0, bottom - 0.1..top + 0.3)?;
    chart
        .configure_mesh()
        .max_light_lines(0)
        .x_desc("product of the sizes")
        .y_desc("peer's time over ours")
        .x_label_formatter(&|exponent| format!("2^{exponent}"))
        .y_label_formatter(&|exponent| format!("{:.2}x", exponent.exp2()))
        .draw()?;
    chart.draw_series(LineSeries::new([(left - 1.0, 0.0), (right + 1.0, 0.0)], BLACK))?;
    for (index, (label, mut points)) in series.into_iter().enumerate() {
        points.sort_by(|a, b| a.0.total_cmp(&b.0));
        let style = Palette99::pick(index).stroke_width(2).filled();
        chart
            .draw_series(LineSeries::new(points, style).point_size(3))?
            .label(label)
            .legend(move |(x, y)| PathElement::new([(x, y), (x + 16, y)], style));
    }
    let mut legend = chart.configure_series_labels();
    legend.position(SeriesLabelPosition::UpperRight).background_style(WHITE.mix(0.8)).draw()?;
    Ok(area.present()?)
}

fn bounds(values: impl Iterator<Item = f64>) -> (f64, f64) {
    values.fold((f64::MAX, f64::MIN), |(low, high), value| (low.min(value), high.max(value)))
}
