//! Learns which folders of a sandbox a process has changed, without looking through all of them.

#[cfg(target_os = "linux")]
pub(super) use self::inotify::Watcher;
#[cfg(not(target_os = "linux"))]
pub(super) use self::unwatched::Watcher;

#[cfg(target_os = "linux")]
mod inotify {
    use std::collections::BTreeSet;
    use std::mem::MaybeUninit;
    use std::os::fd::OwnedFd;
    use std::path::{Path, PathBuf};

    use rustc_hash::FxHashMap;
    use rustix::fs::inotify::{self, CreateFlags, ReadFlags, Reader, WatchFlags};
    use rustix::io::Errno;

    /// The events that count as a change. A write through `mmap` shows only when its file is
    /// closed.
    const CHANGES: WatchFlags = WatchFlags::MODIFY
        .union(WatchFlags::CLOSE_WRITE)
        .union(WatchFlags::ATTRIB)
        .union(WatchFlags::CREATE)
        .union(WatchFlags::DELETE)
        .union(WatchFlags::MOVE);

    /// Watches folders through inotify, whose events are queued before the call that caused them
    /// returns. So once a process has ended, all of its changes can be read at once, which `notify`
    /// with its thread cannot promise.
    pub struct Watcher {
        /// The inotify queue, or `None` once the system has refused a watch.
        queue: Option<OwnedFd>,
        folders: FxHashMap<i32, PathBuf>,
    }

    impl Watcher {
        pub fn new() -> Self {
            Self {
                queue: inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK).ok(),
                folders: FxHashMap::default(),
            }
        }

        /// Watches the folder at `path`, which it then calls `name`.
        pub fn watch_folder(&mut self, path: &Path, name: &Path) {
            self.watch(path, CHANGES, name);
        }

        /// Watches one file of `folder`. A file can be changed through a hard link, of which only
        /// its own watch hears.
        pub fn watch_file(&mut self, path: &Path, folder: &Path) {
            self.watch(path, WatchFlags::ATTRIB, folder);
        }

        fn watch(&mut self, path: &Path, events: WatchFlags, folder: &Path) {
            let Some(queue) = &self.queue else {
                return;
            };
            match inotify::add_watch(queue, path, events) {
                Ok(watch) => {
                    self.folders.insert(watch, folder.to_owned());
                }
                Err(_) => self.queue = None,
            }
        }

        /// The folders whose entries have changed since the last call. `None` if any may have.
        pub fn take_touched(&mut self) -> Option<BTreeSet<PathBuf>> {
            let mut buffer = [MaybeUninit::uninit(); 1 << 14];
            let mut reader = Reader::new(self.queue.as_ref()?, &mut buffer);
            let mut touched = BTreeSet::new();
            let mut has_overflowed = false;
            loop {
                match reader.next() {
                    Ok(event) => {
                        has_overflowed |= event.events().contains(ReadFlags::QUEUE_OVERFLOW);
                        touched.extend(self.folders.get(&event.wd()).cloned());
                        if event.events().contains(ReadFlags::IGNORED) {
                            self.folders.remove(&event.wd());
                        }
                    }
                    Err(Errno::AGAIN) => break,
                    Err(_) => return None,
                }
            }
            (!has_overflowed).then_some(touched)
        }
    }
}

#[cfg(not(target_os = "linux"))]
mod unwatched {
    use std::collections::BTreeSet;
    use std::path::{Path, PathBuf};

    pub struct Watcher;

    impl Watcher {
        pub fn new() -> Self {
            Self
        }

        pub fn watch_folder(&mut self, _path: &Path, _name: &Path) {}

        pub fn watch_file(&mut self, _path: &Path, _folder: &Path) {}

        /// Always gives `None`, as any folder may have changed.
        pub fn take_touched(&mut self) -> Option<BTreeSet<PathBuf>> {
            None
        }
    }
}
