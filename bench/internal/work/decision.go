package work

// Decision is Headgate's answer to a check, as far as the benchmark's plan can produce it.
type Decision struct {
	Allowed      bool      `json:"allowed"`
	Reason       string    `json:"reason,omitempty"`
	Rule         string    `json:"rule"`
	Plan         string    `json:"plan"`
	Owner        string    `json:"owner"`
	Limit        int       `json:"limit"`
	Remaining    int       `json:"remaining"`
	ResetMS      int64     `json:"reset_ms"`
	RetryAfterMS int64     `json:"retry_after_ms,omitempty"`
	Rules        []Verdict `json:"rules"`
}

// Verdict is one rule's part in a decision.
type Verdict struct {
	Name      string `json:"name"`
	Allowed   bool   `json:"allowed"`
	Limit     int    `json:"limit"`
	Remaining int    `json:"remaining"`
	ResetMS   int64  `json:"reset_ms"`
}
