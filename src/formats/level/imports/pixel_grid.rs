//! Detects the cell grid in a binary image, in which each pixel is wall or floor.
//!
//! A band is a maximal run of identical adjacent pixel columns or pixel rows. Arrays with two
//! elements are indexed by axis: x, then y.

use std::ops::Range;

use super::maze::FLOOR;

/// Returns, for each axis, the pixel coordinates of the cell centres in the image `rows`.
pub(super) fn find_cell_centres(rows: &[&[u8]]) -> [Vec<usize>; 2] {
    let floor_spans = find_floor_spans(rows);
    let image_size = [rows[0].len(), rows.len()];
    if let [Some(column_centres), Some(row_centres)] =
        [0, 1].map(|axis| find_outlined_cell_centres(&floor_spans[axis], image_size[axis]))
    {
        return [column_centres, row_centres];
    }
    let [column_range, row_range] = find_ranges_without_margin(rows, &floor_spans);
    let rows: Vec<&[u8]> =
        rows[row_range.clone()].iter().map(|row| &row[column_range.clone()]).collect();
    let mut column_edges = vec![false; rows[0].len() - 1];
    for row in &rows {
        column_edges
            .iter_mut()
            .zip(row.windows(2))
            .for_each(|(is_edge, pair)| *is_edge |= pair[0] != pair[1]);
    }
    let row_edges: Vec<bool> = rows.windows(2).map(|pair| pair[0] != pair[1]).collect();
    let band_widths = [measure_bands(&column_edges), measure_bands(&row_edges)];
    let [column_centres, row_centres] =
        find_regular_cell_centres(&band_widths).unwrap_or_else(|| {
            let wall_width = find_most_common_wall_width(rows.iter().copied());
            estimate_cell_centres(&band_widths, wall_width.unwrap_or(1))
        });
    [(column_centres, column_range.start), (row_centres, row_range.start)]
        .map(|(centres, offset)| centres.into_iter().map(|centre| centre + offset).collect())
}

/// Returns, for each axis, the ranges of columns or rows that contain at least one floor pixel.
fn find_floor_spans(rows: &[&[u8]]) -> [Vec<Range<usize>>; 2] {
    let mut column_has_floor = vec![false; rows[0].len()];
    for row in rows {
        column_has_floor
            .iter_mut()
            .zip(*row)
            .for_each(|(has_floor, &pixel)| *has_floor |= pixel == FLOOR);
    }
    let row_has_floor = rows.iter().map(|row| row.contains(&FLOOR)).collect();
    [column_has_floor, row_has_floor].map(|has_floor: Vec<bool>| {
        let mut end = 0;
        let spans = has_floor.chunk_by(|left, right| left == right).filter_map(|run| {
            end += run.len();
            run[0].then(|| end - run.len()..end)
        });
        spans.collect()
    })
}

/// Returns the cell centres along an axis of `axis_length` pixels, or `None` unless every cell has
/// a thin dark outline. Outlines divide the floor into equal `floor_spans`, and maze walls do not.
fn find_outlined_cell_centres(
    floor_spans: &[Range<usize>],
    axis_length: usize,
) -> Option<Vec<usize>> {
    let cell_size = floor_spans.iter().map(Range::len).min()?;
    let line_width = floor_spans.windows(2).map(|pair| pair[1].start - pair[0].end).min()?;
    // Resampling can make one cell up to two pixels wider than another.
    let is_regular = floor_spans.iter().all(|span| span.len() <= cell_size + 2);
    (is_regular && 2 * line_width < cell_size).then_some(())?;
    let pitch = cell_size + line_width;
    let find_wall_centres = |gap: Range<usize>| {
        let cell_count = (gap.len() + cell_size / 2).saturating_sub(line_width / 2) / pitch;
        (0..cell_count).map(move |index| gap.start + gap.len() * (2 * index + 1) / (2 * cell_count))
    };
    let mut centres = Vec::new();
    let mut gap_start = 0;
    for span in floor_spans {
        centres.extend(find_wall_centres(gap_start..span.start));
        centres.push(span.start + span.len() / 2);
        gap_start = span.end;
    }
    centres.extend(find_wall_centres(gap_start..axis_length));
    Some(centres)
}

/// Returns the column range and the row range that trim a solid border to the width of the inner
/// walls. A border that is less than twice that width is not trimmed.
fn find_ranges_without_margin(
    rows: &[&[u8]],
    floor_spans: &[Vec<Range<usize>>; 2],
) -> [Range<usize>; 2] {
    let image_size = [rows[0].len(), rows.len()];
    let margins = [0, 1].map(|axis| {
        let outer_spans = floor_spans[axis].first().zip(floor_spans[axis].last());
        outer_spans.map_or([0; 2], |(first, last)| [first.start, image_size[axis] - last.end])
    });
    let has_margin = margins.as_flattened().iter().any(|&margin| margin > 1);
    let inner_wall_width = has_margin.then(|| {
        let inner_rows = rows.iter().filter_map(|row| {
            let start = row.iter().position(|&pixel| pixel == FLOOR)?;
            Some(&row[start..row.iter().rposition(|&pixel| pixel == FLOOR)?])
        });
        find_most_common_wall_width(inner_rows)
    });
    let compute_excess = |margin: usize| match inner_wall_width.flatten() {
        Some(wall_width) if margin >= 2 * wall_width => margin - wall_width,
        _ => 0,
    };
    [0, 1].map(|axis| {
        compute_excess(margins[axis][0])..image_size[axis] - compute_excess(margins[axis][1])
    })
}

fn find_most_common_wall_width<'a>(rows: impl Iterator<Item = &'a [u8]>) -> Option<usize> {
    let mut histogram = Vec::<usize>::new();
    for wall in rows.flat_map(|row| row.split(|&pixel| pixel == FLOOR)) {
        histogram.resize(histogram.len().max(wall.len() + 1), 0);
        histogram[wall.len()] += 1;
    }
    (1..histogram.len()).rev().max_by_key(|&width| histogram[width])
}

/// Estimates the cell centres on each axis of an irregular image.
///
/// If `wall_width` is 1, each pixel is a cell. Otherwise the image has been resampled, and each
/// band is a cell, except for edge artefacts of at most half of `wall_width`.
fn estimate_cell_centres(band_widths: &[Vec<usize>; 2], wall_width: usize) -> [Vec<usize>; 2] {
    band_widths.each_ref().map(|widths| {
        let mut end = 0;
        let centres = widths.iter().flat_map(|&width| {
            end += width;
            match wall_width {
                1 => end - width..end,
                _ if width * 2 > wall_width || widths.len() == 1 => {
                    end - width.div_ceil(2)..end - width.div_ceil(2) + 1
                }
                _ => 0..0,
            }
        });
        centres.collect()
    })
}

/// Returns the width of each band, in pixels. `edges[i]` is whether row or column `i` differs from
/// the next.
fn measure_bands(edges: &[bool]) -> Vec<usize> {
    edges.split(|&is_edge| is_edge).map(|run| run.len() + 1).collect()
}

/// Returns the pixel coordinates of the cell centres on each axis, or `None` unless `band_widths`
/// fit a regular grid of multi-pixel cells.
fn find_regular_cell_centres(band_widths: &[Vec<usize>; 2]) -> Option<[Vec<usize>; 2]> {
    // First try thin walls that alternate with wide rooms, where each wall or room is one cell.
    let iter_all_widths = || band_widths.iter().flatten().copied();
    let wall_width = band_widths[0][0];
    let room_width =
        iter_all_widths().filter(|&width| width > wall_width).min().unwrap_or(wall_width);
    let compute_cell_start = |index: usize| index.div_ceil(2) * wall_width + index / 2 * room_width;
    let is_alternating = |widths: &Vec<usize>| {
        let mut edge_phases = widths.iter().scan(0, |end, width| {
            *end += width;
            Some(*end % (wall_width + room_width))
        });
        widths.iter().sum::<usize>() >= compute_cell_start(5)
            && edge_phases.all(|phase| phase == 0 || phase == wall_width)
    };
    if band_widths.iter().all(is_alternating) {
        let compute_centre =
            |index| (compute_cell_start(index) + compute_cell_start(index + 1)) / 2;
        let collect_centres = |axis_length: usize| {
            (0..).map(compute_centre).take_while(|&centre| centre < axis_length).collect()
        };
        return Some(band_widths.each_ref().map(|widths| collect_centres(widths.iter().sum())));
    }
    let is_common_divisor =
        |divisor: &usize| iter_all_widths().all(|width| width.is_multiple_of(*divisor));
    let cell_size = (2..=wall_width).rev().find(is_common_divisor)?;
    Some(
        band_widths
            .each_ref()
            .map(|widths| (cell_size / 2..widths.iter().sum()).step_by(cell_size).collect()),
    )
}
