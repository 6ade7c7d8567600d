// Package budget counts the memory that a server holds for its clients.
//
// A Pool is a number of bytes, and an Account is what one statement, request or connection has
// taken from it. Bytes are charged before they are allocated, and a charge that does not fit fails
// at once: waiting could deadlock two accounts that each hold a part.
package budget

import (
	"context"
	"errors"
	"sync"
)

var (
	// ErrBusy refuses a charge that would fit if other accounts held less.
	ErrBusy = errors.New("the memory for clients is in use")
	// ErrTooLarge refuses a charge that would never fit.
	ErrTooLarge = errors.New("more than all the memory for clients is needed")
)

// smallBytes is the most that an account may hold and still use the last quarter of its pool. That
// quarter keeps ordinary queries running while large results wait for their clients.
const smallBytes = 256 << 10

// A Pool is safe for concurrent use, as are its accounts.
type Pool struct {
	size int64

	mu   sync.Mutex
	used int64
}

// New makes a Pool of so many bytes.
func New(bytes int64) *Pool { return &Pool{size: bytes} }

// Largest gives the most that one account can hold.
func (p *Pool) Largest() int64 { return p.size - p.size/4 }

// Used gives what all the accounts hold.
func (p *Pool) Used() int64 {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.used
}

// An Account is one holder's share of a Pool. Its fields are guarded by the pool's mutex.
type Account struct {
	pool   *Pool
	held   int64
	closed bool
}

// Open starts an account that holds nothing.
func (p *Pool) Open() *Account { return &Account{pool: p} }

// Add charges bytes to the account, or refunds them if they are negative. After a failure it holds what it did.
func (a *Account) Add(bytes int64) error {
	a.pool.mu.Lock()
	defer a.pool.mu.Unlock()
	return a.resize(max(0, a.held+bytes))
}

// Set makes the account hold so many bytes in all. After a failure it holds what it did.
func (a *Account) Set(bytes int64) error {
	a.pool.mu.Lock()
	defer a.pool.mu.Unlock()
	return a.resize(bytes)
}

// Close refunds everything. Work that is still winding down can charge no more.
func (a *Account) Close() {
	a.pool.mu.Lock()
	defer a.pool.mu.Unlock()
	_ = a.resize(0) // shrinking never fails
	a.closed = true
}

func (a *Account) resize(bytes int64) error {
	room := a.pool.size
	if bytes > smallBytes {
		room = a.pool.Largest()
	}
	used := a.pool.used - a.held + bytes
	switch {
	case bytes <= a.held:
	case bytes > room:
		return ErrTooLarge
	case used > room || a.closed:
		return ErrBusy
	}
	a.pool.used, a.held = used, bytes
	return nil
}

type key struct{}

// With has the work under the returned context charged to an account.
func With(ctx context.Context, account *Account) context.Context {
	return context.WithValue(ctx, key{}, account)
}

// Charge is Add on the context's account. With none it does nothing.
func Charge(ctx context.Context, bytes int64) error {
	if account, found := ctx.Value(key{}).(*Account); found {
		return account.Add(bytes)
	}
	return nil
}

// Refund takes back a Charge.
func Refund(ctx context.Context, bytes int64) { _ = Charge(ctx, -bytes) }
