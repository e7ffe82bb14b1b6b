package limiter

// Operation codes and check outcomes, shared with the script.
const (
	opCheck byte = iota + 1
	opCheckWithOptions
	opReceipt
	opSettle
	opRenew
	opReset
	opReconcile
	opClear
	opBeat
)

const (
	outcomeFault    = -1
	outcomeAllowed  = 1
	outcomeReplayed = 2
)

// logEntriesPerKey weighs a sliding log by how much of it a check may have to search. Otherwise a batch
// on full logs would block Redis for every tenant.
const logEntriesPerKey = 64

// keys is the check's weight in a call.
func (check *Check) keys() int {
	keys := len(check.Claims)
	for i := range check.Claims {
		if rule := &check.Claims[i].Rule; rule.Algorithm == SlidingLog {
			keys += int(min(rule.Limit/logEntriesPerKey, maxJobKeys))
		}
	}
	if check.Hold != nil || check.Once != nil {
		keys += 2
	}
	return max(keys, 1)
}

func (check *Check) encode(c *call) {
	if check.DryRun || check.Hold != nil || check.Once != nil {
		c.start(opCheckWithOptions, len(check.Claims))
		check.encodeOptions(c)
	} else {
		c.start(opCheck, len(check.Claims))
	}
	for i := range check.Claims {
		c.claim(check.Scope, &check.Claims[i])
	}
}

func (check *Check) encodeOptions(c *call) {
	dryRun := 0
	if check.DryRun {
		dryRun = 1
	}
	c.index(dryRun)
	encodeRecord(c, check.Scope, check.Hold)
	encodeRecord(c, check.Scope, (*Hold)(check.Once))
}

func encodeRecord(c *call, scope Scope, record *Hold) {
	if record == nil {
		c.index(0)
		return
	}
	c.key(scope, record.ID)
	c.number(record.TTL.Microseconds())
	c.blob(record.Memo)
}

func (check *Check) decode(r *reply) {
	outcome := r.number()
	if outcome == outcomeFault {
		check.Result = Result{}
		return
	}
	result := Result{Allowed: outcome >= outcomeAllowed, Verdicts: make([]Verdict, 0, len(check.Claims))}
	if outcome == outcomeReplayed {
		result.Replay = r.record(func(from *reply) {
			maxWait := from.number()
			result.Verdicts = append(result.Verdicts, decodeVerdict(from, maxWait))
		})
	} else {
		for i := range check.Claims {
			result.Verdicts = append(result.Verdicts, decodeVerdict(r, check.Claims[i].Rule.MaxWait.Microseconds()))
		}
	}
	result.decided = r.err == nil
	check.Result = result
}

func decodeVerdict(r *reply, maxWait int64) Verdict {
	delay, used, reset := r.number(), r.number(), r.number()
	return newVerdict(delay, maxWait, used, reset)
}

type receiptOperation struct {
	ticket  Ticket
	receipt *Receipt
}

func (op *receiptOperation) encode(c *call) {
	c.start(opReceipt, 0)
	c.key(op.ticket.Scope, op.ticket.ID)
}

func (op *receiptOperation) decode(r *reply) {
	if r.number() == 0 {
		return
	}
	op.receipt = &Receipt{Charges: []Charge{}}
	op.receipt.Memo = r.record(func(from *reply) {
		op.receipt.Charges = append(op.receipt.Charges, Charge{Amount: from.number(), Mark: from.number()})
	})
}

// ticketOperation settles or renews. A renewal's corrections carry only their claims.
type ticketOperation struct {
	code        byte
	ticket      Ticket
	corrections []Correction
	done        bool
}

func (op *ticketOperation) encode(c *call) {
	c.start(op.code, len(op.corrections))
	c.key(op.ticket.Scope, op.ticket.ID)
	for i := range op.corrections {
		c.claim(op.ticket.Scope, &op.corrections[i].Claim)
		c.number(op.corrections[i].Mark)
	}
}

func (op *ticketOperation) decode(r *reply) { op.done = r.number() == 1 }

type resetOperation struct {
	scope    Scope
	counters []ID
}

func (op *resetOperation) encode(c *call) {
	c.start(opReset, len(op.counters))
	for _, id := range op.counters {
		c.key(op.scope, id)
	}
}

func (op *resetOperation) decode(*reply) {}
