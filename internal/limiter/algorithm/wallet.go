package algorithm

import (
	"cmp"
	"slices"
)

// WalletKind is the Kind under which a Wallet is stored.
const WalletKind Kind = 11

var walletKind = Algorithm{Name: "wallet", Kind: WalletKind, Durable: true}

// walletLife is counted from the last Sync. A wallet that has gone is made again from the database.
const walletLife = 400 * 24 * RefundGrace

// Grant is some credit. Voiding one makes it expire.
type Grant struct{ Serial, Amount, Used, Expires int64 }

// Figures lists the fields in the order in which they are stored.
func (g *Grant) Figures() []*int64 { return []*int64{&g.Serial, &g.Amount, &g.Used, &g.Expires} }

// Wallet holds one owner's grants for the rules of one name, whatever their period. A nil Wallet is empty.
type Wallet struct {
	Lifetime
	// Version is higher with each copy in the database.
	Version int64
	// Grants are in the order in which they are spent.
	Grants []Grant
}

func (w *Wallet) all() []Grant {
	if w == nil {
		return nil
	}
	return w.Grants
}

func (w *Wallet) spendable(now int64) (grants []*Grant) {
	for i := range w.all() {
		if w.Grants[i].Expires > now {
			grants = append(grants, &w.Grants[i])
		}
	}
	return grants
}

func (w *Wallet) balance(now int64) (sum int64) {
	for _, grant := range w.all() {
		if grant.Expires > now {
			sum += grant.Amount - grant.Used
		}
	}
	return sum
}

func (w *Wallet) lastSerial() (last int64) {
	for _, grant := range w.all() {
		last = max(last, grant.Serial)
	}
	return last
}

func (w *Wallet) grant(serial int64) *Grant {
	if i := slices.IndexFunc(w.all(), func(g Grant) bool { return g.Serial == serial }); i >= 0 {
		return &w.Grants[i]
	}
	return nil
}

// Sync makes the wallet agree with the database's copy, which knows the grants up to lastSerial and leaves out those
// that no longer matter. A grant is added only if it is missing, so no repeat grants it twice.
func (w *Wallet) Sync(now int64, saved *Wallet, lastSerial int64) {
	w.Grants = slices.DeleteFunc(w.Grants, func(g Grant) bool { return g.Serial <= lastSerial && saved.grant(g.Serial) == nil })
	for _, theirs := range saved.Grants {
		own := w.grant(theirs.Serial)
		if own == nil {
			w.Grants = append(w.Grants, theirs)
		} else if own.Expires = min(own.Expires, theirs.Expires); w.Version < saved.Version {
			own.Used = max(own.Used, theirs.Used)
		}
	}
	slices.SortFunc(w.Grants, func(a, b Grant) int {
		return cmp.Or(cmp.Compare(a.Expires, b.Expires), cmp.Compare(a.Serial, b.Serial))
	})
	w.Version, w.Expires = max(now, w.Version+1, saved.Version+1), now+walletLife
}

// Fields implements Saved.
func (w *Wallet) Fields(c *Codec) {
	c.Numbers(&w.Version)
	CodeList(c, &w.Grants, func(grant *Grant) { c.Numbers(grant.Figures()...) })
}
