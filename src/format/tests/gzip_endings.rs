//! What may follow a gzip member.

use super::{archive, refusal, report_in, sources_in};
use crate::format::{holds_sources, read_with_note};
use crate::testing::gzipped;

const PROFILE: &[u8] = b"mode: set\na.go:1.1,2.2 1 1\na.go:3.1,4.2 1 0\n";

fn in_members(bytes: &[u8], size: usize) -> Vec<u8> {
    bytes.chunks(size).flat_map(gzipped).collect()
}

fn note(bytes: Vec<u8>) -> Option<String> {
    read_with_note(bytes).unwrap().note
}

#[test]
fn members_are_joined_and_zeros_after_them_are_padding() {
    for size in [7, 100, 1 << 20] {
        for zeros in [0, 1, 2, 10_240] {
            let padded =
                |bytes: &[u8]| [gzipped(b""), in_members(bytes, size), vec![0; zeros]].concat();
            assert_eq!(report_in(padded(PROFILE)), report_in(PROFILE));
            assert_eq!(report_in(padded(&padded(PROFILE))), report_in(PROFILE));
            assert_eq!(note(padded(PROFILE)), None);
            assert!(holds_sources(&padded(&archive())));
            assert!(sources_in(padded(&archive())).files.contains_key("m/a.go"));
        }
    }
}

#[test]
fn other_bytes_after_the_last_member_are_ignored_with_a_note() {
    let member_after_padding = [vec![0; 9], gzipped(b"more")].concat();
    for stray in [
        &b"\n"[..],
        b"signature",
        b"\0\0x",
        b"\x1f\0",
        &member_after_padding,
    ] {
        let bytes = [&gzipped(PROFILE), stray].concat();
        assert_eq!(report_in(bytes.clone()), report_in(PROFILE));
        assert!(
            note(bytes)
                .unwrap()
                .starts_with(&format!("ignored {} byte", stray.len()))
        );
    }
}

#[test]
fn a_member_that_is_cut_short_is_refused_with_or_without_padding() {
    let first = gzipped(PROFILE);
    let second = gzipped(b"a.go:5.1,6.2 1 1\n");
    for length in 1..second.len() {
        let cut = [&first, &second[..length]].concat();
        assert!(refusal(cut).contains("cut short"), "{length}");
    }
    // The last three bytes are zeros, which padding would put back.
    for length in 2..first.len() - 3 {
        let padded = [&first[..length], &[0; 512]].concat();
        assert!(refusal(padded).contains("cut short"), "{length}");
    }
}
