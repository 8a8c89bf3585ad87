//! x
#[derive(Default)]
pub(crate) struct Workspace;
