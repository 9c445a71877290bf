package kubelet

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// eagerPeriod is how often a container that has yet to start, or to get ready,
// is asked at first. It grows with the container's age, up to the probe's period.
const eagerPeriod = 25 * time.Millisecond

// watchOver runs a program's postStart hook and probes, until ctx ends.
func (i *instance) watchOver(ctx context.Context) {
	if hook := postStart(i.spec); hook != nil && i.hook(ctx, hook) != nil {
		i.condemn(ctx, "FailedPostStartHook", "PostStartHook failed", nil)
		return
	}
	if probe := i.spec.StartupProbe; probe != nil {
		patience := seconds(probe.InitialDelaySeconds) + seconds(probe.FailureThreshold*probe.PeriodSeconds)
		if err := i.await(ctx, "Startup", probe, time.Now().Add(patience)); err != nil {
			i.condemn(ctx, "Killing", "Container "+i.spec.Name+" failed startup probe, will be restarted", probe)
			return
		}
	}
	i.pod.change(func() { i.started = true })
	go i.probeLiveness(ctx)
	if probe := i.spec.ReadinessProbe; probe != nil && i.await(ctx, "Readiness", probe, time.Time{}) == nil {
		i.pod.change(func() { i.ready = true })
		i.probeReadiness(ctx)
	}
}

// await asks until a probe first passes, without its initial delay and faster
// than its period. It gives up after deadline, unless that is zero.
func (i *instance) await(ctx context.Context, kind string, probe *corev1.Probe, deadline time.Time) error {
	period := seconds(probe.PeriodSeconds)
	// Only failures that a kubelet would have seen too become Events.
	reportAt := i.began.Add(seconds(probe.InitialDelaySeconds) + period)
	for passes := int32(0); ; {
		if err := i.pause(ctx, min(eagerPeriod+time.Since(i.began)/10, period)); err != nil {
			return err
		}
		err := i.check(ctx, probe)
		if err == nil {
			if passes++; passes >= probe.SuccessThreshold {
				return nil
			}
			continue
		}
		passes = 0
		if time.Now().After(reportAt) && ctx.Err() == nil {
			reportAt = time.Now().Add(period)
			i.warn("Unhealthy", kind+" probe failed: "+err.Error())
		}
		if !deadline.IsZero() && time.Now().After(deadline) {
			return err
		}
	}
}

func (i *instance) probeReadiness(ctx context.Context) {
	i.follow(ctx, "Readiness", i.spec.ReadinessProbe, func(passing bool) {
		i.pod.change(func() { i.ready = passing || i.isStub && !i.thawed.IsShut() })
	})
}

func (i *instance) probeLiveness(ctx context.Context) {
	probe := i.spec.LivenessProbe
	if probe == nil || i.pause(ctx, seconds(probe.InitialDelaySeconds)-time.Since(i.began)) != nil {
		return
	}
	i.follow(ctx, "Liveness", probe, func(passing bool) {
		if !passing {
			i.condemn(ctx, "Killing", "Container "+i.spec.Name+" failed liveness probe, will be restarted", probe)
		}
	})
}

// follow runs a probe that is passing at its own period, and tells of each turn.
func (i *instance) follow(ctx context.Context, kind string, probe *corev1.Probe, turned func(passing bool)) {
	passing, against := true, int32(0)
	for probe != nil && i.pause(ctx, seconds(probe.PeriodSeconds)) == nil {
		err := i.check(ctx, probe)
		if ctx.Err() != nil {
			return
		}
		if err != nil {
			i.warn("Unhealthy", kind+" probe failed: "+err.Error())
		}
		if against++; passing == (err == nil) {
			against = 0
		}
		if passing && against >= probe.FailureThreshold || !passing && against >= probe.SuccessThreshold {
			passing, against = !passing, 0
			turned(passing)
		}
	}
}

// condemn ends an unhealthy instance; its slot then restarts it.
func (i *instance) condemn(ctx context.Context, reason, message string, probe *corev1.Probe) {
	i.pod.change(func() {
		if i.stopping || ctx.Err() != nil {
			return
		}
		i.warn(reason, message)
		grace := i.pod.grace()
		if probe != nil && probe.TerminationGracePeriodSeconds != nil {
			grace = time.Duration(*probe.TerminationGracePeriodSeconds) * time.Second
		}
		i.killAfter(grace)
		i.stop(context.WithoutCancel(ctx))
	})
}

// pause waits for d, and then for as long as the node is out.
func (i *instance) pause(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return i.pod.node.awake.Pass(ctx)
	case <-ctx.Done():
		return ctx.Err()
	}
}

func seconds(n int32) time.Duration { return time.Duration(n) * time.Second }
