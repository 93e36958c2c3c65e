//! The latest run's times, beside those of the runs before it.

use std::time::Duration;

use plotters::coord::CoordTranslate;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::{Area, Chart, Drawn, Hotspot, Style};
use crate::report::{Phase, Times, units};

/// The least width of one run in the history, in points. Older runs that do not fit are left out.
const RUN_WIDTH: i32 = 12;
const HEADING_HEIGHT: i32 = 22;

/// A run that gave the right answer.
pub struct PastRun {
    /// Counted from 1.
    pub number: usize,
    pub device: String,
    pub times: Times,
}

pub struct TimingsChart<'a> {
    pub runs: &'a [PastRun],
}

impl Chart for TimingsChart<'_> {
    fn draw<DB: DrawingBackend>(&self, area: &Area<DB>, style: &Style) -> Drawn<Vec<Hotspot>, DB> {
        let Some(latest) = self.runs.last() else { return Ok(Vec::new()) };
        let (width, height) = area.dim_in_pixel();
        let (first, second) = if width > height {
            let (left, right) = area.split_horizontally(width * 2 / 5);
            (left.margin(0, 0, 0, style.px(14)), right)
        } else {
            area.split_vertically(height * 2 / 5)
        };
        let title = format!("Run {} on {}", latest.number, latest.device);
        let mut hotspots = breakdown(&headed(&first, &title, style)?, latest, style)?;
        hotspots.extend(history(&headed(&second, "Run after run", style)?, self.runs, style)?);
        Ok(hotspots)
    }
}

/// Draws a heading, and gives the area below it.
fn headed<DB: DrawingBackend>(area: &Area<DB>, text: &str, style: &Style) -> Drawn<Area<DB>, DB> {
    area.draw_text(text, &style.font(&style.text), (0, 0))?;
    Ok(area.margin(style.px(HEADING_HEIGHT), 0, 0, 0))
}

/// A bar for each phase, under its name and its time. These are the history's legend too.
fn breakdown<DB: DrawingBackend>(
    area: &Area<DB>,
    run: &PastRun,
    style: &Style,
) -> Drawn<Vec<Hotspot>, DB> {
    let rows: Vec<_> = run.times.rows().collect();
    let seconds = |time: Option<Duration>| time.unwrap_or_default().as_secs_f64();
    let total = rows.iter().map(|row| seconds(row.1)).sum::<f64>().max(1e-12);
    let longest = rows.iter().map(|row| seconds(row.1)).fold(1e-12, f64::max);
    let (width, height) = area.dim_in_pixel();
    let (width, (x, y)) = (width as i32, area.get_base_pixel());
    let pitch = (height as i32 / rows.len() as i32).min(style.px(52));
    let thickness = (pitch - style.px(26)).clamp(style.px(3), style.px(12));
    let mut hotspots = Vec::new();
    for (row, (phase, time)) in rows.into_iter().enumerate() {
        let top = row as i32 * pitch + style.px(2);
        let right = style.font(&style.text).pos(Pos::new(HPos::Right, VPos::Top));
        area.draw_text(phase.name(), &style.font(&style.muted), (0, top))?;
        area.draw_text(&run.times.cost(phase), &right, (width, top))?;
        let bar = |length, colour: RGBColor| {
            let top = top + style.px(17);
            Rectangle::new([(0, top), (length, top + thickness)], colour.filled())
        };
        area.draw(&bar(width, style.grid))?;
        if time.is_some() {
            let length = (seconds(time) / longest * f64::from(width)) as i32;
            area.draw(&bar(length.max(style.px(3)), style.phases[phase as usize]))?;
        }
        let share = 100.0 * seconds(time) / total;
        hotspots.push(Hotspot {
            from: (x, y + top),
            to: (x + width, y + top + pitch - style.px(4)),
            text: format!(
                "{}: {}, {share:.1}% of these times",
                phase.name(),
                run.times.cost(phase)
            ),
        });
    }
    Ok(hotspots)
}

/// A dot for each phase of each run. The axis is logarithmic, since a build can take a million
/// times as long as a kernel.
fn history<DB: DrawingBackend>(
    area: &Area<DB>,
    runs: &[PastRun],
    style: &Style,
) -> Drawn<Vec<Hotspot>, DB> {
    let room = (area.dim_in_pixel().0 as i32 / style.px(RUN_WIDTH) - 4).max(1) as usize;
    let runs = &runs[runs.len().saturating_sub(room)..];
    let power = |time: Duration| time.as_secs_f64().max(1e-7).log10();
    let powers = || runs.iter().flat_map(|run| run.times.rows()).filter_map(|row| row.1.map(power));
    let low = powers().reduce(f64::min).unwrap_or(-6.0).floor();
    let high = powers().reduce(f64::max).unwrap_or(-3.0).floor() + 1.0;
    let mut chart = ChartBuilder::on(area)
        .margin_top(style.px(6))
        .x_label_area_size(style.px(32))
        .y_label_area_size(style.px(46))
        .build_cartesian_2d(0.0..runs.len() as f64, low..high)?;
    let (base_x, base_y) = area.get_base_pixel();
    let coordinates = chart.as_coord_spec().clone();
    let pixel = |run: f64, power: f64| coordinates.translate(&(run, power));
    let label = |text: &str, (x, y): (i32, i32), across, down| {
        let font = style.font(&style.muted).pos(Pos::new(across, down));
        area.draw_text(text, &font, (x - base_x, y - base_y))
    };
    let decade = (pixel(0.0, low).1 - pixel(0.0, low + 1.0).1).max(1);
    for tick in (low as i32..=high as i32).step_by((style.px(16) / decade + 1) as usize) {
        let ends = [0.0, runs.len() as f64].map(|x| (x, f64::from(tick)));
        chart.draw_series([PathElement::new(ends, style.line(style.grid))])?;
        let (x, y) = pixel(0.0, tick.into());
        label(&units::tick(10f64.powi(tick)), (x - style.px(6), y), HPos::Right, VPos::Center)?;
    }
    let mut first = 0.0;
    for group in runs.chunk_by(|a, b| a.device == b.device) {
        let end = first + group.len() as f64;
        if first > 0.0 {
            let divider = [(first, low), (first, high)];
            chart.draw_series([PathElement::new(divider, style.line(style.muted.mix(0.4)))])?;
        }
        let room = pixel(end, low).0 - pixel(first, low).0;
        // The id goes above the kind of hardware, and is cut short where the group is narrow.
        let (x, y) = pixel((first + end) / 2.0, low);
        for (line, word) in (0..).zip(group[0].device.split(' ')) {
            let word: String = word.chars().take((room / style.px(6)) as usize).collect();
            label(&word, (x, y + style.px(5 + 13 * line)), HPos::Center, VPos::Top)?;
        }
        for phase in Phase::ALL {
            let colour = style.phases[phase as usize];
            let points = group.iter().enumerate().filter_map(|(nth, run)| {
                Some((first + nth as f64 + 0.5, power(run.times.get(phase)?)))
            });
            chart.draw_series(LineSeries::new(points.clone(), style.line(colour.mix(0.6))))?;
            let radius = style.px(if phase == Phase::Kernel { 4 } else { 3 });
            chart.draw_series(points.map(|point| Circle::new(point, radius, colour.filled())))?;
        }
        first = end;
    }
    let hotspot = |(nth, run): (usize, &PastRun)| {
        let rows = run
            .times
            .rows()
            .map(|(phase, _)| format!("\n{}: {}", phase.name(), run.times.cost(phase)));
        Hotspot {
            from: pixel(nth as f64, high),
            to: pixel(nth as f64 + 1.0, low),
            text: format!("Run {} on {}{}", run.number, run.device, rows.collect::<String>()),
        }
    };
    Ok(runs.iter().enumerate().map(hotspot).collect())
}
