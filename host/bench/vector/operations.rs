//! Each operation with its reference and its peer.

use super::{
    Checkable, Shapes,
    contest::{Layout, Operation},
    peer::Peer,
    reference::{Expected, first_best, sum_of},
};
use crate::{Axis, Float, bench::Case};

pub fn of_any<T: Checkable>(shapes: &Shapes, has_blas: bool) -> Vec<Case> {
    let fill = Operation::<T, T> {
        name: "fill",
        inputs: 0,
        outputs: Layout::len,
        run: |stream, _, out| stream.fill(out, 0.into(), 1.into()),
        expected: |_, index| Expected::rounded::<T>(index),
        peer: Peer::Thrust("fill"),
    };
    let fill_with = Operation {
        name: "fill_with",
        run: |stream, _, out| stream.fill_with(out, T::from_index(1)),
        expected: |_, _| Expected::exactly(1.0),
        peer: Peer::Thrust("fill_with"),
        ..fill
    };
    let sum = Operation::<T, T::Sum> {
        name: "sum",
        inputs: 1,
        outputs: |_| 1,
        run: |stream, x, out| stream.sum_into(x.view(0), out),
        expected: |x, _| sum_of(x.layout.len(), |index| x.at(0, index)),
        peer: Peer::Cub("sum"),
    };
    let dot = Operation {
        name: "dot",
        inputs: 2,
        run: |stream, x, out| stream.dot_into(x.view(0), x.view(1), out),
        expected: |x, _| sum_of(x.layout.len(), |index| x.at(0, index) * x.at(1, index)),
        peer: if has_blas { Peer::Dot } else { Peer::Cub("dot") },
        ..sum
    };
    let scan = Operation {
        name: "scan",
        outputs: Layout::len,
        run: |stream, x, out| stream.scan(x.view(0), out),
        expected: |x, last| sum_of(last + 1, |index| x.at(0, index)),
        peer: Peer::Cub("scan"),
        ..sum
    };
    let exclusive_scan = Operation {
        name: "exclusive_scan",
        run: |stream, x, out| stream.exclusive_scan(x.view(0), out),
        expected: |x, end| sum_of(end, |index| x.at(0, index)),
        peer: Peer::Cub("exclusive_scan"),
        ..scan
    };
    [
        fill.cases(&shapes.vectors),
        fill_with.cases(&shapes.vectors),
        sum.cases(&shapes.vectors),
        sum.cases_to_host(&shapes.small, |stream, x| stream.sum(x.view(0))),
        dot.cases(&shapes.vectors),
        dot.cases_to_host(&shapes.small, |stream, x| stream.dot(x.view(0), x.view(1))),
        extremes::<T>(shapes),
        scan.cases(&shapes.vectors),
        exclusive_scan.cases(&shapes.vectors),
        along_axes::<T>(shapes),
    ]
    .into_iter()
    .flatten()
    .collect()
}

fn extremes<T: Checkable>(shapes: &Shapes) -> Vec<Case> {
    let max = Operation::<T, T> {
        name: "max",
        inputs: 1,
        outputs: |_| 1,
        run: |stream, x, out| stream.max_into(x.view(0), out),
        expected: |x, _| Expected::exactly(x.at(0, first_best(x.layout.len(), |at| x.at(0, at)))),
        peer: Peer::Cub("max"),
    };
    let min = Operation {
        name: "min",
        run: |stream, x, out| stream.min_into(x.view(0), out),
        expected: |x, _| Expected::exactly(x.at(0, first_best(x.layout.len(), |at| -x.at(0, at)))),
        peer: Peer::Cub("min"),
        ..max
    };
    let argmin = Operation {
        name: "argmin",
        run: |stream, x, out| stream.argmin_into(x.view(0), out),
        expected: |x, _| Expected::exactly(first_best(x.layout.len(), |at| -x.at(0, at)) as f64),
        peer: Peer::Cub("argmin"),
        ..argmax::<T>()
    };
    let vectors = &shapes.vectors;
    [min.cases(vectors), max.cases(vectors), argmin.cases(vectors), argmax::<T>().cases(vectors)]
        .into_iter()
        .flatten()
        .collect()
}

fn argmax<T: Checkable>() -> Operation<T, u64> {
    Operation {
        name: "argmax",
        inputs: 1,
        outputs: |_| 1,
        run: |stream, x, out| stream.argmax_into(x.view(0), out),
        expected: |x, _| Expected::exactly(first_best(x.layout.len(), |at| x.at(0, at)) as f64),
        peer: Peer::Cub("argmax"),
    }
}

fn along_axes<T: Checkable>(shapes: &Shapes) -> Vec<Case> {
    let across = Operation::<T, T::Sum> {
        name: "sum_across",
        inputs: 1,
        outputs: |layout| layout.rows,
        run: |stream, x, out| stream.sum_axis(x.matrix()?, Axis::Across, out),
        expected: |x, row| sum_of(x.layout.columns, |at| x.at(0, row * x.layout.columns + at)),
        peer: Peer::Cub("sum_rows"),
    };
    let down = Operation {
        name: "sum_down",
        outputs: |layout| layout.columns,
        run: |stream, x, out| stream.sum_axis(x.matrix()?, Axis::Down, out),
        expected: |x, column| sum_of(x.layout.rows, |at| x.at(0, at * x.layout.columns + column)),
        peer: Peer::Cub("sum_columns"),
        ..across
    };
    let max_across = Operation::<T, T> {
        name: "max_across",
        inputs: 1,
        outputs: across.outputs,
        run: |stream, x, out| stream.max_axis(x.matrix()?, Axis::Across, out),
        expected: |x, row| {
            let element = |at| x.at(0, row * x.layout.columns + at);
            Expected::exactly(element(first_best(x.layout.columns, element)))
        },
        peer: Peer::Cub("max_rows"),
    };
    let matrices = &shapes.matrices;
    [across.cases(matrices), down.cases(matrices), max_across.cases(matrices)]
        .into_iter()
        .flatten()
        .collect()
}

pub fn of_floats<T: Checkable + Float>(shapes: &Shapes) -> Vec<Case> {
    let norm = Operation::<T, T::Sum> {
        name: "norm",
        inputs: 1,
        outputs: |_| 1,
        run: |stream, x, out| stream.norm_into(x.view(0), out),
        expected: |x, _| sum_of(x.layout.len(), |index| x.at(0, index).powi(2)).sqrt(),
        peer: Peer::Norm,
    };
    let mut cases = norm.cases(&shapes.vectors);
    cases.extend(norm.cases_to_host(&shapes.small, |stream, x| stream.norm(x.view(0))));
    if size_of::<T>() > 2 {
        let against_iamax = Operation { name: "argmax_iamax", peer: Peer::Iamax, ..argmax::<T>() };
        cases.extend(against_iamax.cases(&shapes.vectors));
    }
    cases
}
