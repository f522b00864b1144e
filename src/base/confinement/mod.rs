//! Has the operating system refuse a child's writes outside some folders, and its signals to other
//! processes.

#[cfg(target_os = "linux")]
mod landlock;
#[cfg(target_os = "macos")]
mod seatbelt;
#[cfg(not(any(target_os = "linux", target_os = "macos")))]
mod unsupported;

#[cfg(target_os = "linux")]
pub use self::landlock::Confinement;
#[cfg(target_os = "macos")]
pub use self::seatbelt::Confinement;
#[cfg(not(any(target_os = "linux", target_os = "macos")))]
pub use self::unsupported::Confinement;
