package catalog

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"time"

	"github.com/cespare/xxhash/v2"
	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/ballpark-sql/ballpark/internal/fault"
)

// A Checksum is the XXH64 of some bytes, in hexadecimal. A blank one asks for no check.
type Checksum string

func checksum(hash uint64) Checksum { return Checksum(fmt.Sprintf("%016x", hash)) }

// A Seal is a Parquet file of the store's, and the checksum that it was written with.
//
// DuckDB reads most damaged pages without complaint, and hashing a file takes longer
// than a query does. So a file that has been hashed is trusted while its Stamp stays
// the same, and a receipt beside it tells other processes so.
type Seal struct {
	Path string
	Sum  Checksum
	// What names the file for a user.
	What string
}

const (
	receiptSuffix = ".ok"
	// A file of under receiptBytes is hashed as quickly as a receipt is read.
	receiptBytes = 64 << 10
)

// A Damage says that a file of the store's is not as it was written.
type Damage struct {
	What string
	// Cause is nil if the file can be read.
	Cause error
}

// Missing reports whether the file is gone.
func (d Damage) Missing() bool { return errors.Is(d.Cause, fs.ErrNotExist) }

// Problem says what is wrong.
func (d Damage) Problem() string {
	failure, unreadable := errors.AsType[*fs.PathError](d.Cause)
	switch {
	case d.Missing():
		return d.What + " is missing"
	case unreadable:
		return fmt.Sprintf("%s cannot be read (%v)", d.What, failure.Err)
	default:
		return d.What + " is damaged"
	}
}

func (d Damage) Error() string { return d.Problem() + "; run `ballpark check --repair`" }

// FaultCode implements fault.Coder.
func (Damage) FaultCode(string) string { return fault.Store }

// Cause strips the path from an error, for a message that names the file in its own way.
func Cause(err error) error {
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return failure.Err
	}
	return err
}

// A sighting is a sealed file at one moment.
type sighting struct {
	path  string
	sum   Checksum
	stamp Stamp
}

// verdicts says whether each sighting had its checksum.
var verdicts, _ = lru.New[sighting, bool](1 << 17)

func (s sighting) receipt() string { return Digest(fmt.Sprint(s.sum, s.stamp)) }

// record remembers a verdict. Where the receipt cannot be written, the next process hashes the file again.
func (s sighting) record(sound bool) {
	verdicts.Add(s, sound)
	if sound && s.stamp.Size >= receiptBytes {
		_ = os.WriteFile(s.path+receiptSuffix, []byte(s.receipt()), fileMode)
	}
}

// hash reads a file to its end.
func hash(path string) (sighting, error) {
	stamp, err := StampOf(path)
	if err != nil {
		return sighting{}, err
	}
	file, err := os.Open(path)
	if err != nil {
		return sighting{}, err
	}
	digest := xxhash.New()
	_, err = io.Copy(digest, file)
	return sighting{path, checksum(digest.Sum64()), stamp}, errors.Join(err, file.Close())
}

// Finish makes a new file private, waits until it is on disk, and gives its checksum.
func Finish(path string) (Checksum, error) {
	makePrivate(path) // DuckDB leaves that to the umask; until now its folder has kept others out
	if err := flush(path); err != nil {
		return "", err
	}
	seen, err := hash(path)
	if err == nil {
		seen.record(true)
	}
	return seen.sum, err
}

// Remove deletes a file with its receipt. A failure costs only space.
func Remove(path string) {
	_ = os.Remove(path + receiptSuffix)
	_ = os.Remove(path)
}

// Verify returns a Damage unless the file is as it was written. It reads only a file that is not trusted.
func (s Seal) Verify() error {
	if s.Sum == "" {
		return nil
	}
	stamp, err := StampOf(s.Path)
	if err != nil {
		return Damage{s.What, err}
	}
	now := sighting{s.Path, s.Sum, stamp}
	sound, known := verdicts.Get(now)
	if !known {
		if receipt, _ := os.ReadFile(s.Path + receiptSuffix); string(receipt) == now.receipt() {
			verdicts.Add(now, true)
			return nil
		}
		seen, err := hash(s.Path)
		if err != nil {
			return Damage{s.What, err}
		}
		sound = seen.sum == s.Sum
		now.record(sound)
	}
	if !sound {
		return Damage{What: s.What}
	}
	return nil
}

// Audit is Verify, and reads even a trusted file, so it also finds what a failing disk
// has changed. It gives such a file a new stamp, which no process trusts.
func (s Seal) Audit() error {
	if err := s.Verify(); err != nil || s.Sum == "" {
		return err
	}
	seen, err := hash(s.Path)
	if err == nil && seen.sum == s.Sum {
		return nil
	}
	_ = os.Chtimes(s.Path, time.Time{}, time.Now())
	return Damage{s.What, err}
}

// Seals is a list of sealed files.
type Seals []Seal

// Verify gives the first Damage among the files.
func (seals Seals) Verify() error {
	for _, seal := range seals {
		if err := seal.Verify(); err != nil {
			return err
		}
	}
	return nil
}

// Unaltered is Verify, but passes a file that is gone: nothing can be misread from
// it, and a writer may have replaced it.
func (seals Seals) Unaltered() error {
	for _, seal := range seals {
		if damage, found := errors.AsType[Damage](seal.Verify()); found && !damage.Missing() {
			return damage
		}
	}
	return nil
}

// Audit says what is wrong with each file.
func (seals Seals) Audit() (problems []string) {
	for _, seal := range seals {
		if damage, found := errors.AsType[Damage](seal.Audit()); found {
			problems = append(problems, damage.Problem())
		}
	}
	return problems
}
