package node

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"github.com/headgate-quota/headgate/internal/kafka"
	"github.com/headgate-quota/headgate/internal/quota"
)

// KafkaSettings are embedded in Settings.
type KafkaSettings struct {
	KafkaBrokers     []string `placeholder:"HOST:PORT" help:"Send decisions to Kafka through these brokers. Default: off."`
	KafkaTopic       string   `default:"headgate.decisions" help:"The topic, which must exist."`
	KafkaDecisions   string   `default:"all" help:"Which decisions to send: allowed, rejected or all."`
	KafkaCompression string   `default:"snappy" help:"How to compress records: none, gzip, snappy, lz4 or zstd."`
	KafkaTLS         bool     `help:"Connect to the brokers with TLS."`
	KafkaCAFile      string   `placeholder:"FILE" help:"Connect with TLS, and trust the authorities in this PEM file in place of the system's."`
	KafkaSASL        string   `placeholder:"MECHANISM" help:"Log in with plain, scram-sha-256 or scram-sha-512."`
	KafkaUsername    string   `help:"The SASL user."`
	KafkaPassword    string   `help:"The SASL password."`

	KafkaHandoffTimeout time.Duration `default:"150ms" help:"How long a check of a plan with handoff waits for the brokers. Keep it below your callers' timeouts."`
	KafkaHandoffWaiters int           `default:"10000" help:"Most checks that wait for the brokers at once, on each node. One tenant can take half."`
}

func (n *Node) openKafka(context.Context) error {
	s := &n.config.KafkaSettings
	if len(s.KafkaBrokers) == 0 {
		return nil
	}
	config := kafka.Config{
		Topic: s.KafkaTopic, Allowed: s.KafkaDecisions != "rejected", Rejected: s.KafkaDecisions != "allowed", Logger: n.config.Logger,
	}
	for _, broker := range s.KafkaBrokers {
		config.Brokers = append(config.Brokers, strings.TrimSpace(broker))
	}
	var compressionErr, tlsErr, saslErr error
	config.Compression, compressionErr = s.compression()
	config.TLS, tlsErr = s.tls()
	config.SASL, saslErr = s.sasl()
	err := errors.Join(oneOf("KAFKA_DECISIONS", s.KafkaDecisions, "allowed", "rejected", "all"), compressionErr, tlsErr, saslErr, s.validateHandoff())
	if err != nil {
		return err
	}
	if n.stream, err = kafka.Open(config); err != nil {
		return wrong("KAFKA_BROKERS", err)
	}
	n.listeners = append(n.listeners, n.stream)
	n.onClose(n.stream.Close)
	return n.openCourier(config)
}

func (n *Node) openCourier(config kafka.Config) error {
	courier, err := kafka.OpenCourier(config, n.config.KafkaHandoffWaiters)
	if err != nil {
		return wrong("KAFKA_BROKERS", err)
	}
	n.courier, n.services.Catalog.CanHandOff = courier, true
	n.onClose(courier.Close)
	return nil
}

func (n *Node) handoffs() quota.Handoffs {
	return quota.Handoffs{Courier: n.courier, Timeout: n.config.KafkaHandoffTimeout, Places: n.config.KafkaHandoffWaiters, Logger: n.config.Logger}
}

func (s *KafkaSettings) validateHandoff() error {
	switch {
	case s.KafkaHandoffTimeout < time.Millisecond || s.KafkaHandoffTimeout > quota.MaxHandoffTimeout:
		return wrong("KAFKA_HANDOFF_TIMEOUT", fmt.Errorf("must be from 1ms to %v, not %v", quota.MaxHandoffTimeout, s.KafkaHandoffTimeout))
	case s.KafkaHandoffWaiters < 1:
		return wrong("KAFKA_HANDOFF_WAITERS", fmt.Errorf("must be at least 1, not %d", s.KafkaHandoffWaiters))
	}
	return nil
}

func (s *KafkaSettings) compression() (kgo.CompressionCodec, error) {
	codecs := map[string]kgo.CompressionCodec{
		"none": kgo.NoCompression(), "gzip": kgo.GzipCompression(), "snappy": kgo.SnappyCompression(),
		"lz4": kgo.Lz4Compression(), "zstd": kgo.ZstdCompression(),
	}
	name := strings.ToLower(s.KafkaCompression)
	return codecs[name], oneOf("KAFKA_COMPRESSION", name, slices.Sorted(maps.Keys(codecs))...)
}

func (s *KafkaSettings) tls() (*tls.Config, error) {
	if s.KafkaCAFile != "" {
		authorities, err := readAuthorities("KAFKA_CA_FILE", s.KafkaCAFile)
		return &tls.Config{RootCAs: authorities}, err
	}
	if s.KafkaTLS {
		return &tls.Config{}, nil
	}
	return nil, nil
}

func (s *KafkaSettings) sasl() (sasl.Mechanism, error) {
	mechanism := strings.ToLower(s.KafkaSASL)
	if (mechanism == "") != (s.KafkaUsername == "") || (mechanism == "") != (s.KafkaPassword == "") {
		return nil, wrong("KAFKA_SASL", errors.New("goes together with HEADGATE_KAFKA_USERNAME and HEADGATE_KAFKA_PASSWORD; set all three or none"))
	}
	login := scram.Auth{User: s.KafkaUsername, Pass: s.KafkaPassword}
	switch mechanism {
	case "":
		return nil, nil
	case "scram-sha-256":
		return login.AsSha256Mechanism(), nil
	case "scram-sha-512":
		return login.AsSha512Mechanism(), nil
	}
	return plain.Auth{User: login.User, Pass: login.Pass}.AsMechanism(), oneOf("KAFKA_SASL", mechanism, "plain", "scram-sha-256", "scram-sha-512")
}
