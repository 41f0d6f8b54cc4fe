//! Words of RAM through which a guest talks to the host.

/// An 8-byte word of RAM whose stores are noticed. Loads from it stay as fast as any.
pub struct Mailbox {
    pub address: u64,
    /// A bit for each byte that was stored to since the host last looked.
    pub written: u8,
}

impl Mailbox {
    pub const SIZE: u64 = 8;

    /// A bit for each of its bytes that lies in this range.
    #[inline]
    pub fn bytes_within(&self, address: u64, size: u64) -> u8 {
        let end = address.wrapping_add(size);
        if end <= self.address || self.address + Self::SIZE <= address {
            return 0;
        }
        let clamp = |edge: u64| edge.saturating_sub(self.address).min(Self::SIZE);
        ((1u16 << clamp(end)) - (1 << clamp(address))) as u8
    }
}
