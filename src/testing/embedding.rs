//! The smallest binaries that are laid out as tobari's `--embed-code` ones are.

use super::gzipped;

/// An ELF header's numbers for the processors whose code noren reads.
pub const AMD64: u16 = 62;
pub const ARM64: u16 = 183;

/// The smallest ELF file that is laid out as `--embed-code` binaries are. Each text ends in one empty function.
/// A machine other than [`AMD64`] and [`ARM64`] gets no code.
pub fn embedding_binary(machine: u16, files: &[(&str, &str)]) -> Vec<u8> {
    const HEADER_BYTES: usize = 120;
    let mut file = vec![0; HEADER_BYTES];
    let mut loads = Vec::new();
    for (path, text) in files {
        file.extend(description(path, text).bytes());
        loads.push(Load {
            argument: 0,
            target: file.len() as u32,
        });
        file.extend(path.bytes());
        loads.push(Load {
            argument: 2,
            target: file.len() as u32,
        });
        file.extend(gzipped(text.as_bytes()));
    }
    file.resize(file.len().next_multiple_of(4), 0);
    for load in loads {
        match machine {
            AMD64 => load.append_amd64(&mut file),
            ARM64 => load.append_arm64(&mut file),
            _ => {}
        }
    }
    write_elf_header(&mut file, machine);
    file
}

/// The JSON that tobari leaves for a file.
fn description(path: &str, text: &str) -> String {
    let line = text.lines().count();
    let column = text.lines().last().unwrap().len();
    let at = format!(r#"{{"Line":{line},"Col":{column}}}"#);
    let block = format!(r#"{{"Start":{at},"End":{at},"NumStmts":0}}"#);
    format!(r#"{{"FileName":"{path}","PkgName":"m","Funcs":[{{"Blocks":[{block}]}}]}}"#)
}

/// Code that passes a place in the file as an argument.
struct Load {
    argument: u32,
    target: u32,
}

impl Load {
    /// `LEA`.
    fn append_amd64(&self, file: &mut Vec<u8>) {
        let displacement = self.target.wrapping_sub(file.len() as u32 + 7);
        file.extend([0x48, 0x8d, 5 + 4 * self.argument as u8]);
        file.extend(displacement.to_le_bytes());
    }

    /// `ADRP`, then `ADD`.
    fn append_arm64(&self, file: &mut Vec<u8>) {
        let register = self.argument;
        let page = 0x9000_0000 | register;
        let add = 0x9100_0000 | self.target << 10 | register << 5 | register;
        file.extend(page.to_le_bytes());
        file.extend(add.to_le_bytes());
    }
}

/// The header of an executable with one segment, which is the whole file.
fn write_elf_header(file: &mut [u8], machine: u16) {
    let length = file.len() as u64;
    file[..7].copy_from_slice(b"\x7fELF\x02\x01\x01");
    // Each field is written eight bytes wide, so they must come in ascending order.
    let mut set = |at: usize, value: u64| file[at..at + 8].copy_from_slice(&value.to_le_bytes());
    set(16, 2); // e_type
    set(18, machine.into()); // e_machine
    set(20, 1); // e_version
    set(32, 64); // e_phoff
    set(52, 64); // e_ehsize
    set(54, 56); // e_phentsize
    set(56, 1); // e_phnum
    set(64, 1); // p_type
    set(80, 0x40_0000); // p_vaddr
    set(96, length); // p_filesz
}
