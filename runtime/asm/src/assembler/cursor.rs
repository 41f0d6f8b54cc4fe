//! Reading the small parts of a statement.

/// What is wrong, at an offset in the text being read.
#[derive(Debug)]
pub struct Fault {
    pub at: usize,
    pub message: String,
}

pub type Read<T = ()> = Result<T, Fault>;

pub fn fault<T>(at: usize, message: impl Into<String>) -> Read<T> {
    let message = message.into();
    Err(Fault { at, message })
}

/// Whether a byte can be a part of a mnemonic, a name or a number.
#[inline]
pub fn is_word(byte: u8) -> bool {
    const TABLE: [bool; 256] = {
        let (mut table, mut byte) = ([true; 256], 0_u8);
        while byte.is_ascii() {
            table[byte as usize] = byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.');
            byte += 1;
        }
        table
    };
    TABLE[usize::from(byte)]
}

/// Text from the source as a message quotes it.
pub fn quoted(text: &[u8]) -> String {
    const LONGEST: usize = 60;
    let more = if text.len() > LONGEST { "..." } else { "" };
    let text = String::from_utf8_lossy(&text[..text.len().min(LONGEST)]);
    format!("`{}{more}`", text.replace(char::is_control, "?"))
}

/// A place in a statement. The text starts with the source and ends with the statement.
#[derive(Clone, Copy)]
pub struct Cursor<'a> {
    pub text: &'a [u8],
    pub at: usize,
}

impl<'a> Cursor<'a> {
    /// Skips spaces, and gives the offset after them.
    #[inline]
    pub fn start(&mut self) -> usize {
        while self.text.get(self.at) == Some(&b' ') {
            self.at += 1;
        }
        self.at
    }

    #[inline]
    pub fn rest(&mut self) -> &'a [u8] {
        &self.text[self.start()..]
    }

    #[inline]
    pub fn peek(&mut self) -> Option<u8> {
        self.rest().first().copied()
    }

    #[inline]
    pub fn eat(&mut self, byte: u8) -> bool {
        let is_there = self.peek() == Some(byte);
        self.at += usize::from(is_there);
        is_there
    }

    #[inline]
    pub fn take_while(&mut self, test: impl Fn(u8) -> bool) -> &'a [u8] {
        let rest = self.rest();
        let length = rest.iter().take_while(|&&byte| test(byte)).count();
        self.at += length;
        &rest[..length]
    }

    pub fn take_rest(&mut self) -> &'a [u8] {
        self.take_while(|_| true).trim_ascii_end()
    }

    /// A name or a number, which is empty if there is none.
    #[inline]
    pub fn word(&mut self) -> &'a [u8] {
        match self.peek() {
            Some(first) if is_word(first) => self.take_while(|it| is_word(it) || it == b'$'),
            _ => &[],
        }
    }

    pub fn name(&mut self) -> Read<&'a [u8]> {
        match self.peek() {
            Some(first) if is_word(first) && !first.is_ascii_digit() => Ok(self.word()),
            _ => self.expected("a name"),
        }
    }

    pub fn expect(&mut self, byte: u8) -> Read {
        match self.eat(byte) {
            true => Ok(()),
            false => self.expected(&quoted(&[byte])),
        }
    }

    pub fn finish(&mut self) -> Read {
        self.peek()
            .map_or(Ok(()), |_| self.expected("the end of the line"))
    }

    pub fn expected<T>(mut self, what: &str) -> Read<T> {
        let (at, rest) = (self.start(), self.rest());
        let word = rest.iter().skip(1).take_while(|&&it| is_word(it)).count();
        let found = match rest {
            [] => "the end of the line".into(),
            _ => quoted(&rest[..=word]),
        };
        fault(at, format!("expected {what}, found {found}"))
    }

    /// The bytes that a string in double quotes stands for.
    pub fn string(&mut self) -> Read<Vec<u8>> {
        let start = self.start();
        if !self.eat(b'"') {
            return self.expected("a string");
        }
        let mut bytes = Vec::new();
        while self.text.get(self.at) != Some(&b'"') {
            match self.character()? {
                Some(byte) => bytes.push(byte),
                None => return fault(start, "this string has no closing quote"),
            }
        }
        self.at += 1;
        Ok(bytes)
    }

    /// One byte inside quotes, unless the statement has ended.
    pub fn character(&mut self) -> Read<Option<u8>> {
        let start = self.at;
        let escape = match self.text[start..] {
            [] | [b'\\'] => return Ok(None),
            [b'\\', escape, ..] => escape,
            [byte, ..] => {
                self.at += 1;
                return Ok(Some(byte));
            }
        };
        self.at += 2;
        Ok(Some(match escape {
            b'a' => 7,
            b'b' => 8,
            b't' => b'\t',
            b'n' => b'\n',
            b'v' => 11,
            b'f' => 12,
            b'r' => b'\r',
            b'\\' | b'"' | b'\'' => escape,
            b'0'..=b'7' => self.code(start + 1, 8, 3),
            b'x' | b'X' if self.text.get(self.at).is_some_and(u8::is_ascii_hexdigit) => {
                self.code(start + 2, 16, usize::MAX)
            }
            _ => {
                let escape = quoted(&self.text[start..self.at]);
                return fault(start, format!("unknown escape {escape}"));
            }
        }))
    }

    /// The low byte of a number of up to `most` digits.
    fn code(&mut self, start: usize, radix: u8, most: usize) -> u8 {
        let digits = self.text[start..].iter().take(most);
        let digits = digits.map_while(|&it| char::from(it).to_digit(radix.into()));
        self.at = start + digits.clone().count();
        digits.fold(0, |code, it| {
            code.wrapping_mul(radix).wrapping_add(it as u8)
        })
    }
}

/// The value of digits in a radix, if they are all digits and it has at most 64 bits.
#[inline]
pub fn number(digits: &[u8], radix: u32) -> Option<u64> {
    let value = digits.iter().try_fold(0_u64, |value, &digit| {
        let digit = char::from(digit).to_digit(radix)?;
        value.checked_mul(radix.into())?.checked_add(digit.into())
    });
    value.filter(|_| !digits.is_empty())
}
