// What `src/html/` packs into the page. Files, tests and entries are given by their places in lists.

/**
 * @typedef {object} Index
 * @property {string} title
 * @property {number | null} recordedAt
 * @property {Term[]} classes In the order in which they win a line's glyph.
 * @property {Term[]} verdicts
 * @property {Place[]} places In pre-order, from the whole project on.
 * @property {{names: string[], depths: number[], counts: number[]}} tree
 * @property {number[]} testVerdicts
 * @property {number[]} unsound
 * @property {number} redundant
 * @property {number | null} candidates
 * @property {number | null} survivors
 * @property {boolean} hasUntriedMutants
 * @property {string[]} warnings
 * @property {string | null} scopeNote
 * @property {Diff | null} diff
 */

/** @typedef {{name: string, glyph: string, total: number}} Term */

/**
 * A folder or a file.
 * @typedef {object} Place
 * @property {string} path
 * @property {number} depth
 * @property {number | null} file
 * @property {number[]} tally Statements for each class.
 * @property {string} percent
 * @property {boolean} marked
 */

/**
 * @typedef {object} Diff
 * @property {string} reference
 * @property {number} lines
 * @property {number | null} covered Null if noren could not tell.
 * @property {[file: number, first: number, last: number, hasRun: boolean][]} stretches
 * @property {number[]} tests Entries.
 */

/**
 * @typedef {object} SourceFile
 * @property {string[]} text
 * @property {boolean} isSource
 * @property {string | null} caveat
 * @property {number[]} numbers
 * @property {[block: number, from: number, to: number, isTelling: number][][]} spans
 * @property {number[]} tests
 * @property {string[]} words
 * @property {number[]} edited Rows.
 * @property {number[]} changed Rows.
 * @property {number[]} hollow Rows that only weak tests run.
 * @property {[row: number, change: string][]} unnoticed
 * @property {[row: number, tests: number[]][]} checking The tests that are known to check each row.
 * @property {number[]} classes
 * @property {number[]} statements
 * @property {Table} ran A pattern has pairs: a block's distance from the last, and its hits.
 * @property {Table} reached A pattern has pairs: the start and the end of some blocks.
 * @property {Table} inferred As `reached`.
 */

/**
 * @typedef {object} Table
 * @property {number[][]} patterns
 * @property {number[]} runs Triples: the tests since the last run, its length, and its pattern.
 */

/**
 * @typedef {object} Figures
 * @property {number[]} blocks
 * @property {number[]} unique
 * @property {number[]} ran
 * @property {(string | null)[]} scoped
 * @property {(number | null)[]} share
 * @property {(number | null)[]} seconds
 */

/**
 * @typedef {object} Detail
 * @property {string} reason
 * @property {number[]} standIns
 * @property {string | null} place
 * @property {string | null} code
 * @property {string | null} advice
 * @property {[file: number, block: number] | null} home
 * @property {number[]} files
 */

/**
 * @typedef {object} Candidate
 * @property {number} test
 * @property {number} standIn
 * @property {string} grade
 * @property {string} relation
 * @property {string[]} evidence
 * @property {({place: string, text: string} | null)[]} code
 */

/**
 * @typedef {object} Survivor
 * @property {string} id
 * @property {number} file
 * @property {number} line
 * @property {string} function
 * @property {string} change
 * @property {string} needs
 * @property {string} reason
 * @property {string} before
 * @property {string} after
 * @property {number | null} extend An entry.
 */

/**
 * @typedef {object} Chunks
 * @property {Index} index
 * @property {Figures} figures
 * @property {[name: string, file: number, line: number][]} functions
 * @property {[entry: number, output: string][]} failures
 * @property {[first: number, second: number, alike: string, onlyFirst: number, both: number, onlySecond: number][]} overlap
 * @property {{candidates: Candidate[], spared: [test: number, reason: string][], notes: string[]}} advice
 * @property {{survivors: Survivor[], notes: string[]}} survivors
 */

/**
 * @typedef {object} View
 * @property {HTMLElement} element
 * @property {HTMLElement} start What gets the focus first.
 * @property {(route: URLSearchParams) => Promise<void>} show
 */

export {};
