//! Reading columns, pairs and matrices from a file of any format.

use std::path::Path;

use super::select::{Heading, Request, Role};
use super::source::{Archive, Source};
use super::text::{self, Dialect, WholeRows};
use super::{Array, Column, DType, Dictionary, Keys, Matrix, Numbers, Stored, Tensor};
use crate::error::{Cause, Context, Error, Result, bail};
use crate::input;
use crate::sink::Sink;

const DTYPE: &str = "--dtype";
const KEY_DTYPE: &str = "--key-dtype";
const VALUE_DTYPE: &str = "--value-dtype";

/// Reads files; the path `-` is stdin.
#[derive(Clone, Copy)]
pub struct Reader<'a> {
    /// The type of the numbers that a command works on, and of any `.bin` file that has no other.
    pub dtype: Option<DType>,
    /// The narrower type that such a file holds, if `dtype` is only what that widens to.
    pub narrow: Option<Stored>,
    pub key_dtype: Option<DType>,
    pub value_dtype: Option<DType>,
    /// The flag that names a table's column of keys.
    pub keys_flag: &'static str,
    pub dialect: Dialect<'a>,
    pub sink: &'a dyn Sink,
}

/// Where keys and values are.
#[derive(Clone, Copy)]
pub enum Pairs<'a> {
    /// Columns of one table, by header or by number from 1.
    Table {
        path: &'a Path,
        keys: Option<&'a str>,
        values: Option<&'a str>,
    },
    Files {
        keys: &'a Path,
        values: Option<&'a Path>,
    },
}

/// What a command does with values.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Values {
    /// They must be there.
    Required,
    /// They are read only if they are named, and a table of several columns must name its keys.
    IfNamed,
    /// They are never read, but a table may hold them in its second column.
    Ignored,
}

impl Reader<'_> {
    /// One column of numbers, or all of a named array. `column` is what `--column` says.
    pub fn column(&self, path: &Path, column: Option<&str>) -> Result<Column> {
        Ok(self.one(path, self.column_request(column))?.ids)
    }

    /// The same, or without `column` all of a lone array of any shape.
    pub fn numbers(&self, path: &Path, column: Option<&str>) -> Result<Numbers> {
        let read = || self.numbers_in(self.open(path, self.dtype)?, path, column);
        read().context(input::name(path))
    }

    /// Gives `take` each array of numbers with its name, or else what [`Reader::numbers`] would return.
    pub fn each_array(&self, path: &Path, column: Option<&str>, take: &mut dyn FnMut(&str, Numbers)) -> Result<()> {
        let mut read = || -> Result<()> {
            let mut archive = match self.open(path, self.dtype)? {
                Source::Archive(archive) => archive,
                source => {
                    take(column.unwrap_or(&input::name(path)), self.numbers_in(source, path, column)?);
                    return Ok(());
                }
            };
            let chosen = column.map(|_| archive.choose(&[self.column_request(column)])).transpose()?;
            for index in chosen.map_or(0..archive.names().len(), |chosen| chosen[0].0..chosen[0].0 + 1) {
                let why_not = match archive.array(index) {
                    Ok(Tensor { stored: Stored::Text { .. }, .. }) => {
                        format!("array {} holds text", archive.names()[index])
                    }
                    Ok(tensor) => {
                        take(&archive.names()[index], Numbers::new(tensor, self.dtype)?);
                        continue;
                    }
                    Err(error) if error.cause == Cause::ForeignType => error.message,
                    Err(error) => return Err(error),
                };
                self.sink.warn(&format!("{}: {why_not}, and is left out", input::name(path)));
            }
            Ok(())
        };
        read().context(input::name(path))
    }

    /// A column of a text table, with each row's offset among the rows as they are spelt. None if it has no rows.
    pub fn whole_rows(&self, path: &Path, column: Option<&str>) -> Result<Option<(Column, Array<u64>, WholeRows)>> {
        let (dtype, type_flag) = (self.key_dtype.or(self.dtype), Some(own_or_common(self.key_dtype, KEY_DTYPE)));
        let request = Request { flag: self.keys_flag, type_flag, name: column, role: Some(Role::Numbers(dtype)) };
        let read = || match self.open(path, dtype)? {
            Source::Text(text) => WholeRows::read(text, self, path, request),
            Source::Array(_) | Source::Archive(_) => {
                bail!("it is no text table, so it has no rows to print"; "use --argsort")
            }
        };
        read().context(input::name(path))
    }

    /// A file that holds only integers or text.
    pub fn keys(&self, path: &Path) -> Result<Keys> {
        self.one(path, Request::lone(Role::Keys(None), None))
    }

    /// The same, for keys to look up among `keys`, which then [`Keys::unify`] makes comparable.
    pub fn queries(&self, path: &Path, keys: &mut Keys) -> Result<Keys> {
        // Text is numbered by the keys' own dictionary, which saves making a second and merging the two.
        let Some(words) = keys.lend_words() else {
            return self.one(path, Request::lone(Role::Keys(self.key_dtype), Some(KEY_DTYPE)));
        };
        let queries = self.columns(path, &[Request::lone(Role::TextKeys, Some(KEY_DTYPE))], words)?.remove(0);
        keys.dictionary = queries.dictionary.clone();
        Ok(queries)
    }

    /// Keys that are numbers of any type, as for sorting, and as many values. `dtype` is the keys' type.
    pub fn number_pairs(&self, pairs: Pairs, values: Values) -> Result<(Column, Option<Column>)> {
        let role = |dtype: Option<DType>| if dtype.is_some() { Role::Numbers(dtype) } else { Role::Printed };
        let keys = Request::lone(role(self.key_dtype.or(self.dtype)), Some(own_or_common(self.key_dtype, KEY_DTYPE)));
        let (keys, values) =
            self.pairs(pairs, [keys, Request::lone(role(self.value_dtype), Some(VALUE_DTYPE))], values)?;
        Ok((keys.ids, values.map(|values| values.ids)))
    }

    /// Keys for grouping, and as many numbers. `dtype` is the values' type.
    pub fn lookup_pairs(&self, pairs: Pairs, values: Values) -> Result<(Keys, Option<Column>)> {
        let requests = self.lookup_requests(Role::Numbers(self.value_dtype.or(self.dtype)));
        let (keys, values) = self.pairs(pairs, requests, values)?;
        Ok((keys, values.map(|values| values.ids)))
    }

    /// The same, but values that are not all numbers are text, as all are if `as_text`.
    pub fn any_pairs(&self, pairs: Pairs, values: Values, as_text: bool) -> Result<(Keys, Option<Keys>)> {
        let value_role = match self.value_dtype.or(self.dtype) {
            _ if as_text => Role::Text,
            None => Role::Values,
            given => Role::Numbers(given),
        };
        self.pairs(pairs, self.lookup_requests(value_role), values)
    }

    fn lookup_requests(&self, value_role: Role) -> [Request<'static>; 2] {
        let values = Request::lone(value_role, Some(own_or_common(self.value_dtype, VALUE_DTYPE)));
        [Request::lone(Role::Keys(self.key_dtype), Some(KEY_DTYPE)), values]
    }

    /// A table of any shape, as f32 if the file or `dtype` says so and as f64 otherwise. A plain list is one column.
    /// `name` picks one of an archive's arrays.
    pub fn matrix(&self, path: &Path, name: Option<&str>) -> Result<Matrix> {
        self.floats(path, Request { flag: "--tensor", name, ..Request::lone(Role::Numbers(None), Some(DTYPE)) })
    }

    fn floats(&self, path: &Path, request: Request) -> Result<Matrix> {
        if let Some(dtype) = self.dtype.filter(|dtype| !dtype.is_float()) {
            bail!("a matrix cannot be of type {dtype}"; "use --dtype f64 or --dtype f32");
        } else if self.dialect.skip_missing {
            bail!("a matrix cannot do without any of its rows"; "leave out --skip-missing");
        }
        let read = || {
            let array = match self.open(path, self.dtype)? {
                Source::Archive(mut archive) => archive.array(archive.choose(&[request])?[0].0)?,
                _ if request.name.is_some() => bail!("it holds no named arrays"; "leave out --tensor"),
                Source::Text(text) => return text::matrix(text, self, path),
                Source::Array(array) => array,
            };
            let ((rows, columns), items) = (array.sides()?, array.all()?);
            let own = if items.dtype() == DType::F32 { DType::F32 } else { DType::F64 };
            Ok(Matrix { rows, columns, items: items.cast(self.dtype.unwrap_or(own))? })
        };
        read().context(input::name(path))
    }

    /// One row or one column of floats, typed as by [`Reader::matrix`].
    pub fn vector(&self, path: &Path) -> Result<Column> {
        let Matrix { rows, columns, items } = self.floats(path, Request::lone(Role::Numbers(None), Some(DTYPE)))?;
        if rows > 1 && columns > 1 {
            bail!("{}: its shape is {rows} x {columns}", input::name(path); "a vector is one row or one column");
        }
        Ok(items)
    }

    fn column_request<'n>(&self, name: Option<&'n str>) -> Request<'n> {
        Request { flag: "--column", type_flag: Some(DTYPE), name, role: Some(Role::Numbers(self.dtype)) }
    }

    fn numbers_in(&self, source: Source, path: &Path, column: Option<&str>) -> Result<Numbers> {
        let requests = [self.column_request(column)];
        let tensor = match source {
            Source::Text(text) => {
                return Ok(text::columns(text, self, path, &requests, Dictionary::default())?.remove(0).ids.into());
            }
            Source::Array(array) if column.is_none() => array,
            Source::Array(array) => array.column(array.choose(&requests)?[0].0),
            Source::Archive(mut archive) => archive.array(archive.choose(&requests)?[0].0)?,
        };
        Numbers::new(tensor, self.dtype)
    }

    fn pairs(&self, pairs: Pairs, [of_keys, of_values]: [Request; 2], need: Values) -> Result<(Keys, Option<Keys>)> {
        let of_values = Request { role: of_values.role.filter(|_| need != Values::Ignored), ..of_values };
        match pairs {
            Pairs::Table { path, keys, values } => {
                let mut requests = vec![Request { flag: self.keys_flag, name: keys, ..of_keys }];
                if need != Values::IfNamed || values.is_some() {
                    requests.push(Request { flag: "--values", name: values, ..of_values });
                }
                let mut columns = self.columns(path, &requests, Dictionary::default())?.into_iter();
                Ok((columns.next().expect("keys were requested"), columns.next()))
            }
            Pairs::Files { keys: key_path, values: value_path } => {
                if need == Values::Required && value_path.is_none() {
                    bail!("there are keys but no values"; "add --values FILE, or give one table of both");
                } else if key_path == "-" && value_path == Some(key_path) {
                    bail!("keys and values cannot both be stdin"; "give `-` in place of --keys and --values to read one table from stdin");
                } else if self.dialect.skip_missing && value_path.is_some() {
                    bail!("--skip-missing would put two files out of step"; "join them into one table, as with `paste`");
                }
                let keys = self.one(key_path, of_keys)?;
                let Some(path) = value_path.filter(|_| of_values.role.is_some()) else {
                    return Ok((keys, None));
                };
                let values = self.one(path, of_values)?;
                if keys.ids.len() != values.ids.len() {
                    let [key_name, value_name] = [key_path, path].map(input::name);
                    bail!(
                        "{key_name} holds {} keys, but {value_name} holds {} values", keys.ids.len(), values.ids.len();
                        "the two must be of equal length"
                    );
                }
                Ok((keys, Some(values)))
            }
        }
    }

    fn one(&self, path: &Path, request: Request) -> Result<Keys> {
        Ok(self.columns(path, &[request], Dictionary::default())?.remove(0))
    }

    /// One column for each request that has a role. Numbers come as keys without a dictionary. The first column
    /// numbers its text by `words`.
    fn columns(&self, path: &Path, requests: &[Request], mut words: Dictionary) -> Result<Vec<Keys>> {
        if let Some(Role::Keys(Some(dtype @ (DType::F32 | DType::F64)))) = requests[0].role {
            bail!("keys cannot be of type {dtype}"; "leave out --key-dtype, and keys that are not integers are taken as text");
        }
        let raw_dtype = requests[0].role.and_then(Role::dtype).or(self.dtype);
        let has_numbers = requests.iter().any(|request| matches!(request.role, Some(Role::Numbers(_))));
        let reader = Self { narrow: self.narrow.filter(|_| has_numbers), ..*self };
        // A `.bin` file whose column has no type of its own takes that of `--dtype`.
        let is_common = requests[0].role.and_then(Role::dtype).is_none() && self.dtype.is_some();
        let of_opening = |error| if is_common { error } else { requests[0].with_type_flag(error) };
        let mut read = || {
            let arrays: Vec<(Tensor, Role)> = match reader.open(path, raw_dtype).map_err(of_opening)? {
                Source::Text(text) => return text::columns(text, self, path, requests, std::mem::take(&mut words)),
                Source::Array(array) => {
                    array.choose(requests)?.into_iter().map(|(n, role)| (array.column(n), role)).collect()
                }
                Source::Archive(mut archive) => {
                    let chosen = archive.choose(requests)?.into_iter();
                    chosen.map(|(index, role)| Ok((archive.array(index)?, role))).collect::<Result<_>>()?
                }
            };
            if let [(keys, _), (values, _)] = &arrays[..] {
                if keys.len() != values.len() {
                    bail!("it holds {} keys but {} values", keys.len(), values.len());
                } else if keys.shape != values.shape
                    && [keys, values].iter().any(|array| array.shape.iter().skip(1).any(|&side| side != 1))
                {
                    bail!("the keys have shape {:?}, but the values {:?}", keys.shape, values.shape);
                }
            }
            let column = |((array, role), request): (&(Tensor, Role), &Request)| {
                in_role(array, *role, request, std::mem::take(&mut words))
            };
            arrays.iter().zip(requests).map(column).collect()
        };
        read().context(input::name(path))
    }

    fn open(&self, path: &Path, raw_dtype: Option<DType>) -> Result<Source> {
        let Some(narrow) = self.narrow.filter(|_| raw_dtype == self.dtype) else {
            return Source::open(path, raw_dtype.map(Stored::Plain));
        };
        match Source::open(path, Some(narrow))? {
            Source::Array(array) if array.stored == narrow => Ok(Source::Array(array)),
            _ => bail!("--dtype {narrow} says what a .bin file holds, and converts no other"; "leave it out"),
        }
    }
}

/// The flag that sets the type of a column that has the flag `own`, and that `--dtype` serves where that is not `given`.
fn own_or_common(given: Option<DType>, own: &'static str) -> &'static str {
    if given.is_some() { own } else { DTYPE }
}

impl Tensor {
    fn choose(&self, requests: &[Request]) -> Result<Vec<(usize, Role)>> {
        Heading { width: self.sides()?.1, names: &[], noun: "column" }.choose(requests)
    }
}

impl Archive {
    fn choose(&self, requests: &[Request]) -> Result<Vec<(usize, Role)>> {
        Heading { width: self.names().len(), names: self.names(), noun: "array" }.choose(requests)
    }
}

fn in_role(array: &Tensor, role: Role, request: &Request, words: Dictionary) -> Result<Keys> {
    let takes_text = matches!(role, Role::Keys(None) | Role::TextKeys | Role::Values | Role::Text);
    if takes_text && let Stored::Text { .. } = array.stored {
        return array.words(words);
    }
    let column = array.all()?;
    let dtype = role.dtype().unwrap_or(column.dtype());
    let are_keys = matches!(role, Role::Keys(_) | Role::TextKeys);
    let keys: Keys = match column.len() {
        // NumPy makes an empty list an array of floats.
        0 if are_keys && dtype.is_float() => Column::from(Vec::<i64>::new()).into(),
        _ if are_keys && dtype.is_float() => {
            let hint = request.type_flag.map(|flag| format!("if they are whole numbers, add {flag} i64"));
            return Err(Error {
                hint,
                ..Error::new(format!("the keys are {dtype}, and keys must be integers or text"))
            });
        }
        _ => column.cast(dtype).map_err(|error| request.with_type_flag(error))?.into(),
    };
    if role == Role::TextKeys { keys.spelt(words) } else { Ok(keys) }
}
