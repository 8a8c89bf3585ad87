//! The matmul cases.

use super::{Case, Plan};

pub fn cases(_plan: &Plan) -> Vec<Case> {
    Vec::new()
}
