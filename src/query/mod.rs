//! Answers canned questions and users' SQL, without ever changing the database.

pub mod catalogue;
mod digest;
mod engine;
pub mod export;
mod folded;
pub mod question;
mod relations;
pub mod schema;
mod session;
mod sql;
pub mod status;

pub use engine::groups::By;
pub use session::{Options, Session};
pub use sql::split_statement;
