//! nML's memory built-ins: alignment, translation and faults between an executor and its bus.

use super::{AccessKind, Bus, BusError, ByteOrder, Hooks, Stop};

/// The unit in which translations are cached.
pub const PAGE_SIZE: u64 = 4096;

/// An ordinary load of `size` bytes, at most 8.
#[inline(always)]
pub fn load<H: Hooks>(
    cpu: &mut H,
    bus: &mut impl Bus,
    address: u64,
    size: usize,
) -> Result<u64, Stop<H::Exception>> {
    match bus.load_cached(address, size) {
        Some(value) => Ok(reorder(value, size, cpu.info().byte_order)),
        None if bus.is_hurried() => Err(Stop::Miss),
        None => load_as(cpu, bus, AccessKind::Load, address, size).map(|value| value as u64),
    }
}

/// An ordinary store of the low `size` bytes, at most 8.
#[inline(always)]
pub fn store<H: Hooks>(
    cpu: &mut H,
    bus: &mut impl Bus,
    address: u64,
    size: usize,
    value: u64,
) -> Result<(), Stop<H::Exception>> {
    if bus.store_cached(address, size, reorder(value, size, cpu.info().byte_order)) {
        Ok(())
    } else if bus.is_hurried() {
        Err(Stop::Miss)
    } else {
        store_as(cpu, bus, AccessKind::Store, address, size, value.into()).map(drop)
    }
}

/// A load of any kind, of `size` bytes, at most 16.
#[inline(never)]
pub fn load_as<H: Hooks>(
    cpu: &mut H,
    bus: &mut dyn Bus,
    kind: AccessKind,
    address: u64,
    size: usize,
) -> Result<u128, Stop<H::Exception>> {
    check_alignment(cpu, bus, kind, address, size)?;
    let mut bytes = [0; 16];
    read(cpu, bus, kind, address, &mut bytes[..size])?;
    if cpu.info().byte_order == ByteOrder::Big {
        bytes[..size].reverse();
    }
    Ok(u128::from_le_bytes(bytes))
}

/// A store of any kind, of the low `size` bytes, at most 16. Returns whether it happened, which
/// only a conditional store may not.
#[inline(never)]
pub fn store_as<H: Hooks>(
    cpu: &mut H,
    bus: &mut dyn Bus,
    kind: AccessKind,
    address: u64,
    size: usize,
    value: u128,
) -> Result<bool, Stop<H::Exception>> {
    check_alignment(cpu, bus, kind, address, size)?;
    let mut bytes = value.to_le_bytes();
    if cpu.info().byte_order == ByteOrder::Big {
        bytes[..size].reverse();
    }
    transfer(cpu, bus, kind, address, size, |bus, physical, part| {
        bus.write(kind, physical, &bytes[part])
    })
}

/// A fence. In each set, 2 is loads and 1 is stores.
#[inline(always)]
pub fn fence<E>(bus: &mut (impl Bus + ?Sized), before: u8, after: u8) -> Result<(), Stop<E>> {
    bus.fence(before, after).map_err(|_| Stop::Pending)
}

/// Fills `bytes` from an address, whatever its alignment.
pub fn read<H: Hooks>(
    cpu: &mut H,
    bus: &mut dyn Bus,
    kind: AccessKind,
    address: u64,
    bytes: &mut [u8],
) -> Result<(), Stop<H::Exception>> {
    transfer(
        cpu,
        bus,
        kind,
        address,
        bytes.len(),
        |bus, physical, part| bus.read(kind, physical, &mut bytes[part]),
    )
    .map(drop)
}

/// The physical address of `size` bytes within one page, from the bus's cache if it is there.
pub fn translate<H: Hooks>(
    cpu: &mut H,
    bus: &mut dyn Bus,
    kind: AccessKind,
    address: u64,
    size: usize,
) -> Result<u64, Stop<H::Exception>> {
    if is_physical(kind) {
        return Ok(address);
    }
    if let Some(physical) = bus.cached_translation(kind, address) {
        return Ok(physical);
    }
    match cpu.translate(bus, address, size as u8, kind) {
        Ok(physical) => {
            bus.cache_translation(kind, address, physical);
            Ok(physical)
        }
        Err(Stop::Unmapped(entry)) => Err(fault(cpu, bus, kind, address, entry)),
        Err(stop) => Err(stop),
    }
}

/// Translates the access, in two parts if it crosses a page, and only then makes it.
fn transfer<H: Hooks>(
    cpu: &mut H,
    bus: &mut dyn Bus,
    kind: AccessKind,
    address: u64,
    size: usize,
    mut access: impl FnMut(&mut dyn Bus, u64, std::ops::Range<usize>) -> Result<(), BusError>,
) -> Result<bool, Stop<H::Exception>> {
    let split = size.min((PAGE_SIZE - address % PAGE_SIZE) as usize);
    let first = (
        address,
        translate(cpu, bus, kind, address, split)?,
        0..split,
    );
    let second = if split < size {
        let mask = if is_physical(kind) {
            u64::MAX
        } else {
            cpu.info().address_mask()
        };
        let next = address.wrapping_add(split as u64) & mask;
        Some((
            next,
            translate(cpu, bus, kind, next, size - split)?,
            split..size,
        ))
    } else {
        None
    };
    for (address, physical, part) in std::iter::once(first).chain(second) {
        match access(bus, physical, part) {
            Ok(()) => {}
            Err(BusError::NotReserved) => return Ok(false),
            Err(BusError::Pending) => return Err(Stop::Pending),
            // The access that started the walk reports the fault, with its own address.
            Err(BusError::Unmapped) if kind == AccessKind::Walk => {
                return Err(Stop::Unmapped(physical));
            }
            Err(BusError::Unmapped) => return Err(fault(cpu, bus, kind, address, physical)),
        }
    }
    Ok(true)
}

fn check_alignment<H: Hooks>(
    cpu: &mut H,
    bus: &mut dyn Bus,
    kind: AccessKind,
    address: u64,
    size: usize,
) -> Result<(), Stop<H::Exception>> {
    if is_physical(kind) || address & (size as u64 - 1) == 0 {
        Ok(())
    } else {
        cpu.misaligned(bus, address, kind)
    }
}

fn fault<H: Hooks>(
    cpu: &mut H,
    bus: &mut dyn Bus,
    kind: AccessKind,
    address: u64,
    physical: u64,
) -> Stop<H::Exception> {
    let raised = if is_physical(kind) {
        None
    } else {
        cpu.access_fault(bus, address, kind).err()
    };
    raised.unwrap_or(Stop::Unmapped(physical))
}

fn is_physical(kind: AccessKind) -> bool {
    matches!(kind, AccessKind::Physical | AccessKind::Walk)
}

/// Converts between a value and the little-endian reading of its bytes in memory.
#[inline(always)]
fn reorder(value: u64, size: usize, order: ByteOrder) -> u64 {
    match order {
        ByteOrder::Little => value,
        ByteOrder::Big => value.swap_bytes() >> (64 - 8 * size),
    }
}
