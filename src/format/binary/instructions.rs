//! Decodes the instructions that load an address into an argument's register.

use memchr::memmem;
use object::Architecture;

#[derive(Clone, Copy)]
pub enum Machine {
    Amd64,
    Arm64,
}

impl Machine {
    pub fn of(architecture: Architecture) -> Option<Self> {
        match architecture {
            Architecture::X86_64 => Some(Self::Amd64),
            Architecture::Aarch64 => Some(Self::Arm64),
            _ => None,
        }
    }
}

#[derive(Clone, Copy)]
pub enum Argument {
    /// RAX or X0.
    First,
    /// RCX or X2.
    Third,
}

/// A stretch of machine code.
pub struct MachineCode<'a> {
    pub machine: Machine,
    /// The address of the first byte, once the code is loaded.
    pub address: u64,
    pub bytes: &'a [u8],
}

impl MachineCode<'_> {
    /// The offsets at which a load of the third argument may start.
    pub fn possible_third_loads(&self) -> Box<dyn Iterator<Item = usize> + '_> {
        match self.machine {
            Machine::Amd64 => Box::new(memmem::find_iter(self.bytes, b"\x48\x8d\x0d")),
            Machine::Arm64 => Box::new((0..self.bytes.len()).step_by(4)),
        }
    }

    /// The address that the code at an offset passes as an argument.
    pub fn loaded_at(&self, at: usize, argument: Argument) -> Option<u64> {
        match self.machine {
            Machine::Amd64 => self.amd64_load(at, argument),
            Machine::Arm64 => self.arm64_load(at, argument),
        }
    }

    /// Decodes `LEA reg, [RIP + displacement]` to the address that it loads.
    fn amd64_load(&self, at: usize, argument: Argument) -> Option<u64> {
        const LENGTH: usize = 7;

        let wanted = match argument {
            Argument::First => 0x05,
            Argument::Third => 0x0d,
        };
        let [0x48, 0x8d, register, displacement @ ..] = self.chunk::<LENGTH>(at)? else {
            return None;
        };
        if register != wanted {
            return None;
        }
        let next_instruction = self.address.wrapping_add((at + LENGTH) as u64);
        Some(next_instruction.wrapping_add_signed(i32::from_le_bytes(displacement).into()))
    }

    /// Decodes `ADRP reg, page`, then `ADD reg, reg, offset`, to the address that they load.
    fn arm64_load(&self, at: usize, argument: Argument) -> Option<u64> {
        let register = match argument {
            Argument::First => 0,
            Argument::Third => 2,
        };
        let adrp = u32::from_le_bytes(self.chunk(at)?);
        if !at.is_multiple_of(4) || adrp & 0x9f00_001f != 0x9000_0000 | register {
            return None;
        }
        let add = u32::from_le_bytes(self.chunk(at + 4)?);
        if add & 0xffc0_03ff != 0x9100_0000 | register << 5 | register {
            return None;
        }

        // The distance in pages is a signed number of 21 bits, in two fields.
        let high_bits = adrp >> 5 & 0x7ffff;
        let low_bits = adrp >> 29 & 3;
        let pages = ((high_bits << 2 | low_bits) << 11) as i32 >> 11;
        let own_page = self.address.wrapping_add(at as u64) & !0xfff;
        let page = own_page.wrapping_add_signed(i64::from(pages) << 12);
        Some(page.wrapping_add(u64::from(add >> 10 & 0xfff)))
    }

    fn chunk<const LENGTH: usize>(&self, at: usize) -> Option<[u8; LENGTH]> {
        self.bytes.get(at..)?.first_chunk().copied()
    }
}
